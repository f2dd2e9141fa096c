#include "mysql/literals.h"

#include <algorithm>
#include <charconv>

#include "sql/dialect.h"

namespace sexton::sql::mysql {
namespace {

bool is_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  return text.find_first_not_of("0123456789+-.e") == std::string_view::npos && !text.empty() &&
         std::from_chars(text.data(), end, number).ptr == end;
}

void append_cell(Cell cell, std::string& out) {
  if (cell.is_null()) {
    out += "NULL";
  } else if (cell.storage == Storage::blob) {
    append_bytes(cell.bytes, out);
  } else if (cell.storage != Storage::text && is_number(cell.bytes)) {
    out += cell.bytes;
  } else {
    append_text(cell.bytes, out);
  }
}

class MySqlRenderer final : public Renderer {
 public:
  void identifier(std::string_view name, std::string& out) override {
    append_quoted(name, '`', out);
  }
  void value(Cell cell, std::string& out) override { append_cell(cell, out); }
};

// In the other character sets, such as cp932, two different texts can have one Unicode form.
bool survives_unicode(std::string_view name) {
  return name.empty() || name.starts_with("utf") || name == "ucs2" || name == "latin1" ||
         name == "ascii";
}

bool holds_numbers(const Column& column) {
  return column.type_class == TypeClass::integer || column.type_class == TypeClass::decimal ||
         column.type_class == TypeClass::real || base_type(column) == "bit";
}

}  // namespace

std::string render(const Sql& statement) {
  MySqlRenderer renderer;
  return statement.render(renderer);
}

Sql qualified(const Table& table) {
  return Sql("{}.{}", Identifier{table.schema}, Identifier{table.name});
}

void append_text(std::string_view text, std::string& out) {
  out += '\'';
  for (const char letter : text) out.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
  out += '\'';
}

void append_bytes(std::string_view bytes, std::string& out) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += "x'";
  for (const char byte : bytes) {
    out += digits[static_cast<unsigned char>(byte) / digits.size()];
    out += digits[static_cast<unsigned char>(byte) % digits.size()];
  }
  out += '\'';
}

Sql read_exactly(const Column& column) {
  Sql name = sql::column(column);
  // A FLOAT is printed with six digits, and a DOUBLE(M, D) with D decimals.
  if (column.type_class == TypeClass::real) return Sql("{} * 1e0", name);
  if (base_type(column) == "bit") return Sql("CAST({} AS UNSIGNED)", name);
  if (holds_numbers(column) && column.type.ends_with("zerofill")) return Sql("{} + 0", name);
  if (!survives_unicode(charset(column))) return Sql("CAST({} AS BINARY)", name);
  return name;
}

void append_value(const Column& column, Cell cell, std::string& out) {
  if (cell.is_null()) {
    out += "NULL";
  } else if (holds_numbers(column) && is_number(cell.bytes)) {
    out += cell.bytes;
    const bool has_exponent = cell.bytes.find('e') != std::string_view::npos;
    if (column.type_class == TypeClass::real && !has_exponent) out += "e0";
  } else if (cell.storage == Storage::blob || column.type_class == TypeClass::binary) {
    if (!charset(column).empty()) out.append("_").append(charset(column)).append(" ");
    append_bytes(cell.bytes, out);
  } else if (column.type == "json") {
    out += "CAST(";
    append_text(cell.bytes, out);
    out += " AS JSON)";
  } else {
    append_text(cell.bytes, out);
  }
}

std::string_view base_type(const Column& column) {
  return std::string_view(column.type).substr(0, column.type.find_first_of("( "));
}

std::string_view charset(const Column& column) {
  return std::string_view(column.collation).substr(0, column.collation.find('_'));
}

}  // namespace sexton::sql::mysql
