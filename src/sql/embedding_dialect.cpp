#include "sql/embedding_dialect.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace sexton::sql {

Sql literal_of(const StateDialect& state_dialect, const std::string& text) {
  std::string literal;
  state_dialect.literal({Storage::text, text}, literal);
  return Sql::trusted(std::move(literal));
}

std::string fold_uuid(std::string text) {
  absl::AsciiStrToLower(&text);
  return absl::StrReplaceAll(text, {{"urn:uuid:", ""}, {"-", ""}, {"{", ""}, {"}", ""}});
}

std::string canonical_uuid(std::string text) {
  text = fold_uuid(std::move(text));
  if (text.size() != 32 || !std::ranges::all_of(text, absl::ascii_isxdigit)) return {};
  for (const std::size_t place : {20, 16, 12, 8}) text.insert(place, 1, '-');
  return text;
}

std::vector<std::string> json_forms(const Rows& texts) {
  using nlohmann::json;
  constexpr std::size_t longest_number = 100;
  std::vector<std::string> forms;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const Cell cell = texts.at(row, 0);
    if (cell.is_null() || cell.bytes.find('\0') != std::string_view::npos) continue;
    const std::string text(cell.bytes);
    forms.push_back(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
    const bool has_digits = text.find_first_not_of("-.0123456789") == std::string::npos;
    if (has_digits && text.size() < longest_number && json::accept(text)) forms.push_back(text);
  }
  return forms;
}

}  // namespace sexton::sql
