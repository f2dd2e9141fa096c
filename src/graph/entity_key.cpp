#include "graph/entity_key.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "base/entity_id.h"

namespace sexton::graph {
namespace {

using sql::TypeClass;

constexpr std::size_t longest_number = 65;

std::optional<std::string> canonical_number(const std::string& given) {
  absl::string_view digits = absl::StripAsciiWhitespace(given);
  const bool negative = absl::ConsumePrefix(&digits, "-");
  if (!negative) absl::ConsumePrefix(&digits, "+");
  if (digits.empty() || digits.size() > longest_number ||
      !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    return std::nullopt;
  }
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return (negative && digits != "0" ? "-" : "") + std::string(digits);
}

std::optional<std::string> canonical_hex(const std::string& given, bool is_uuid) {
  std::string hex = absl::AsciiStrToLower(absl::StripAsciiWhitespace(given));
  if (hex.starts_with("0x") || hex.starts_with("\\x")) hex.erase(0, 2);
  std::erase_if(hex, [](char each) { return each == '-' || each == '{' || each == '}'; });
  const bool fits = is_uuid ? hex.size() == 32 : !hex.empty() && hex.size() % 2 == 0;
  if (!fits || !std::ranges::all_of(hex, absl::ascii_isxdigit)) return std::nullopt;
  if (is_uuid) {
    for (const std::size_t place : {20, 16, 12, 8}) hex.insert(place, "-");
  }
  return hex;
}

sql::Value key_value(const sql::Column& column, const std::optional<std::string>& given) {
  const std::optional<std::string> text = given ? canonical_id(column, *given) : std::nullopt;
  if (!text) return {};
  if (column.type_class == TypeClass::binary)
    return sql::Value::blob(absl::HexStringToBytes(*text));
  std::int64_t number = 0;
  if (column.type_class == TypeClass::integer && absl::SimpleAtoi(*text, &number))
    return sql::Value::integer(number);
  return sql::Value::text(*text);
}

}  // namespace

std::optional<std::string> canonical_id(const sql::Column& column, const std::string& given) {
  const TypeClass type = column.type_class;
  if (type == TypeClass::integer || type == TypeClass::decimal) return canonical_number(given);
  if (type == TypeClass::uuid || type == TypeClass::binary)
    return canonical_hex(given, type == TypeClass::uuid);
  return given;
}

void add_key(const Entity& entity, const std::string& id, sql::Rows& keys) {
  const EntityId parts = split_id(id);
  for (const sql::Column* column : entity.key.columns)
    keys.add(key_value(*column, column == entity.tenant ? parts.tenant : parts.id).cell());
}

sql::Match match_keys(const Entity& entity, const sql::Rows& keys) {
  static const sql::Column plain_text{.type = "text", .type_class = TypeClass::text};
  sql::Match match{.relation = entity.key.relation, .keys = &keys};
  for (const sql::Column* column : entity.key.columns) {
    const bool is_untyped = column->type_class == TypeClass::dynamic;
    match.columns.push_back({column, is_untyped ? &plain_text : column, false});
  }
  return match;
}

Entity without_tenant(Entity entity) {
  entity.key.columns = {&entity.column()};
  return entity;
}

}  // namespace sexton::graph
