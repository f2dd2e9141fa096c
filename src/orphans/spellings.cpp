#include "orphans/spellings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

#include "sql/embedding_dialect.h"

namespace sexton::orphans {
namespace {

using Type = sql::TypeClass;

// `+042.0` is 42.
std::string as_number(std::string text) {
  const std::size_t last = text.find_last_not_of('0');
  if (last != std::string::npos && text[last] == '.') text.erase(last);
  if (text.starts_with('+')) text.erase(0, 1);
  if (text.empty() || !std::ranges::all_of(text, absl::ascii_isdigit)) return text;
  return text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
}

}  // namespace

bool holds_text(const sql::Column& column) {
  return column.type_class == Type::text || column.type.ends_with("citext");
}

bool has_known_spellings(const sql::Column& column) {
  const Type type = column.type_class;
  return holds_text(column) || type == Type::integer || type == Type::decimal ||
         type == Type::uuid || type == Type::dynamic;
}

Spellings spellings_of(std::string_view id) {
  const std::string text(absl::StripAsciiWhitespace({id.data(), id.size()}));
  constexpr std::string_view urn = "urn:uuid:";
  std::string bare = text.substr(absl::AsciiStrToLower(text).starts_with(urn) ? urn.size() : 0);
  std::erase_if(bare, [](char each) { return each == '-' || each == '{' || each == '}'; });
  const bool is_uuid = bare.size() == 32 && std::ranges::all_of(bare, absl::ascii_isxdigit);
  if (!is_uuid) bare = text;
  std::string hyphenated = bare;
  for (const std::size_t place : {20, 16, 12, 8}) {
    if (is_uuid) hyphenated.insert(place, 1, '-');
  }
  return {text,
          as_number(text),
          absl::AsciiStrToLower(bare),
          absl::AsciiStrToUpper(bare),
          absl::AsciiStrToLower(hyphenated),
          absl::AsciiStrToUpper(hyphenated),
          is_uuid ? '{' + absl::AsciiStrToUpper(hyphenated) + '}' : text,
          is_uuid ? '{' + absl::AsciiStrToLower(hyphenated) + '}' : text,
          is_uuid ? '{' + absl::AsciiStrToUpper(bare) + '}' : text,
          is_uuid ? '{' + absl::AsciiStrToLower(bare) + '}' : text,
          is_uuid ? std::string(urn) + absl::AsciiStrToLower(hyphenated) : text};
}

std::string plainest_spelling(std::string_view id) {
  return as_number(spellings_of(id)[2]);
}

bool means_nobody(sql::Cell id) {
  if (id.storage == sql::Storage::blob)
    return id.bytes.find_first_not_of('\0') == std::string::npos;
  const std::string plainest = plainest_spelling(id.bytes);
  return plainest.empty() || plainest == "0" || plainest == "-1";
}

bool may_be_other_text(const sql::Column& from, const sql::Column& key, sql::Cell id) {
  if (!from.embedding) return false;
  const bool is_uuid = !sql::canonical_uuid(std::string(id.bytes)).empty();
  if (key.type_class == Type::integer || key.type_class == Type::decimal)
    return !std::ranges::all_of(id.bytes.substr(id.bytes.starts_with('-') ? 1 : 0),
                                absl::ascii_isdigit);
  if (is_uuid || key.type_class == Type::uuid) return !is_uuid;
  const std::string& prefix = from.embedding->prefix;
  const auto is_separator = [&](char each) {
    return each == ':' || each == '/' || (each == prefix.back() && absl::ascii_ispunct(each));
  };
  return !prefix.empty() && std::ranges::any_of(id.bytes, is_separator);
}

Forms forms_of(sql::Cell id) {
  const std::string bytes(id.bytes);
  const bool is_blob = id.storage == sql::Storage::blob;
  const Spellings spellings = spellings_of(is_blob ? absl::BytesToHexString(bytes) : bytes);
  const std::string& bare = spellings[2];
  const bool is_hex = bare.size() % 2 == 0 && std::ranges::all_of(bare, absl::ascii_isxdigit);
  Forms forms;
  std::ranges::transform(spellings, forms.begin(), sql::Value::text);
  forms[spellings.size()] = is_blob ? sql::Value::text(bytes) : sql::Value::blob(bytes);
  if (is_hex) forms.back() = sql::Value::blob(absl::HexStringToBytes(bare));
  return forms;
}

const sql::Column* spelt_for(const sql::Column* key) {
  static const sql::Column text{.type = "text", .type_class = Type::text};
  return holds_text(*key) ? key : &text;
}

}  // namespace sexton::orphans
