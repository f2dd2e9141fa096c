#include "exports/table_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace sexton::exports {
namespace {

using sql::Storage;
using sql::TypeClass;

// A spreadsheet rounds a number that has more digits.
constexpr std::size_t most_exact_digits = 15;

// Excel takes a CSV file without it for another encoding than UTF-8.
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// A value as it is exported.
struct Exported {
  enum class Kind : std::uint8_t { null, literal, decimal, text };
  Kind kind = Kind::null;
  std::string_view text;
};

// A decimal is exact only as text, and JSON has no number for NaN or an infinity.
Exported exported(const sql::Column& column, sql::Cell cell, std::string& buffer) {
  using enum Exported::Kind;
  if (cell.is_null()) return {};
  if (cell.storage == Storage::blob) {
    buffer = absl::Base64Escape({cell.bytes.data(), cell.bytes.size()});
    return {text, buffer};
  }
  if (cell.storage == Storage::integer) return {literal, cell.bytes};
  const bool is_finite = !cell.bytes.empty() && absl::ascii_isdigit(cell.bytes.back());
  // SQLite stores any text in a column of decimals.
  if (double number = 0; column.type_class == TypeClass::decimal && is_finite &&
                         absl::SimpleAtod({cell.bytes.data(), cell.bytes.size()}, &number))
    return {decimal, cell.bytes};
  if (column.type_class == TypeClass::boolean && (cell.bytes == "t" || cell.bytes == "f"))
    return {literal, cell.bytes == "t" ? "true" : "false"};
  const bool is_real =
      cell.storage == Storage::real || column.type == "real" || column.type == "double precision";
  if (!is_real || !is_finite) return {text, cell.bytes};
  return {cell.storage == Storage::real || nlohmann::json::accept(cell.bytes) ? literal : text,
          cell.bytes};
}

void append_json_text(std::string_view text, bool as_ascii, std::string& out) {
  const auto needs_care = [](unsigned char byte) {
    return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
  };
  if (std::ranges::any_of(text, needs_care)) {
    out += nlohmann::json(text).dump(-1, ' ', as_ascii, nlohmann::json::error_handler_t::replace);
    return;
  }
  out.append(1, '"').append(text).append(1, '"');
}

// Whether a spreadsheet would take the text for a formula or a number. A text that starts with an
// apostrophe counts too, so that a reader can always remove the first.
bool needs_apostrophe(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  if (start == std::string_view::npos) return false;
  if (std::string_view("=+-@\t\r\n'").find(text[start]) != std::string_view::npos) return true;
  const bool may_be_number = (absl::ascii_isdigit(text[start]) || text[start] == '.') &&
                             text.find_first_not_of("0123456789.eE+- ") == std::string_view::npos;
  double number = 0;
  return may_be_number && absl::SimpleAtod({text.data(), text.size()}, &number);
}

void append_csv_field(std::string_view text, std::string& out) {
  const absl::string_view field(text.data(), text.size());
  if (text.find('"') == std::string_view::npos) return absl::StrAppend(&out, "\"", field, "\"");
  absl::StrAppend(&out, "\"", absl::StrReplaceAll(field, {{"\"", "\"\""}}), "\"");
}

void append_csv(const Exported& value, std::string& out) {
  const bool is_text = value.kind == Exported::Kind::text;
  const bool would_change =
      is_text ? needs_apostrophe(value.text)
              : value.text.size() > most_exact_digits &&
                    std::cmp_greater(std::ranges::count_if(value.text, absl::ascii_isdigit),
                                     most_exact_digits);
  if (would_change) return append_csv_field('\'' + std::string(value.text), out);
  is_text ? append_csv_field(value.text, out) : void(out += value.text);
}

}  // namespace

// Dialect::read gives the bytes of a text whose character set Unicode cannot round-trip.
sql::Sql select_for_export(const sql::Dialect& dialect, const sql::Column& column) {
  return column.type_class == TypeClass::text ? sql::column(column) : dialect.read(column);
}

TableText::TableText(Spool& spool, Format format, sql::Columns columns)
    : spool_(spool), format_(format), columns_(std::move(columns)) {
  for (const sql::Column* column : columns_) {
    std::string name = names_.empty() ? "" : ",";
    append_json_text(column->name, format == Format::json, name);
    names_.push_back(name + ':');
  }
}

void TableText::add(const sql::Rows& rows) {
  if (rows.empty()) return;
  const bool has_csv = format_ == Format::zip;
  std::string json;
  std::string csv;
  std::string buffer;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    json += rows_++ == 0 ? "\n{" : ",\n{";
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Exported value = exported(*columns_[i], rows.at(row, i), buffer);
      json += names_[i];
      if (value.kind == Exported::Kind::null) {
        json += "null";
      } else if (value.kind == Exported::Kind::literal) {
        json += value.text;
      } else {
        append_json_text(value.text, !has_csv, json);
      }
      if (has_csv && i > 0) csv += ',';
      if (has_csv) append_csv(value, csv);
    }
    json += '}';
    if (has_csv) csv += "\r\n";
  }
  spool_.append(json, json_);
  if (has_csv) spool_.append(csv, csv_);
}

void TableText::write_json(const Write& write) const {
  write("[");
  spool_.copy(json_, write);
  write(rows_ == 0 ? "]" : "\n]");
}

void TableText::write_csv(const Write& write) const {
  std::string header(byte_order_mark);
  for (const sql::Column* column : columns_) {
    if (column != columns_.front()) header += ',';
    append_csv({Exported::Kind::text, column->name}, header);
  }
  write(header + "\r\n");
  spool_.copy(csv_, write);
}

}  // namespace sexton::exports
