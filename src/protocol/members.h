#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "protocol/events.h"

// The JSON of events. This header is slow to compile, so include it only from source files.
namespace sexton::protocol {

// These limits are the widths of the columns that store the values.
inline constexpr std::size_t longest_name = 64;
inline constexpr std::size_t longest_id = 700;

// `2026-04-15T10:00:00.000Z`
std::string spell(Instant time);

bool has_control_character(std::string_view text);

// Reads and validates the members of one JSON object. A null member counts as absent. The methods
// throw Malformed.
class Members {
 public:
  explicit Members(const nlohmann::json* object) : object_(object) {}

  const nlohmann::json* find(const char* name) const;
  Members object(const char* name) const;
  std::string text(const char* name) const;
  std::string optional_name(const char* name, std::size_t longest = longest_name) const;
  std::string required_name(const char* name, std::size_t longest = longest_name) const;
  Names names(const char* name, std::size_t longest) const;
  bool flag(const char* name) const;
  std::int64_t number(const char* name) const;
  Instant time(const char* name) const;

  // Free text is only shown to people, so it is cleaned up and never rejected.
  static std::string text_in(const nlohmann::json& value);
  static std::string checked(const nlohmann::json& value, const char* name, std::size_t longest);
  static Instant time_in(const nlohmann::json& value, const char* name);
  static Malformed wrong(const char* name, std::string_view why);

 private:
  const nlohmann::json* object_;
};

// The steps of `encode` and `decode`, which batches share. Both readers throw Malformed.
nlohmann::json event_json(const Event& event);
nlohmann::json parse_event_json(std::string_view payload);
std::optional<Event> event_from(const nlohmann::json& all, const Names& wanted);

}  // namespace sexton::protocol
