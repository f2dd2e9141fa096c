#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "config/sources.h"

// A message's JSON, and the values in it. Only this library includes this header.
namespace sexton::sources {

using Document = nlohmann::json;

// Says why a message cannot be used, without quoting it.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws Unreadable, which calls the text `what`, if it is not JSON, is too large or too deep, or
// repeats a name in one object. A number that is no 64-bit integer keeps its digits, as a binary
// value that `text_of` reads.
Document parse(std::string_view text, std::string_view what);

// These return null for a value that is missing or null.
const Document* find(const Document& document, const std::string& pointer);
const Document* member(const Document* object, const std::string& name);

// Returns a string itself, a number as it was written, or `true` or `false`. Returns nothing for a
// list, an object or null.
std::optional<std::string> text_of(const Document* value);

// Returns the text of an ID or a tenant, which `what` names. Throws Unreadable unless it is a
// string that is not empty, or a whole number with all of its digits.
std::string id_in(const Document* value, std::string_view what);

bool matches(const Document& document, const std::vector<config::SourceCondition>& conditions);

// A short digest, by which a repeated message is recognised.
std::string digest_of(const Document& value);

}  // namespace sexton::sources
