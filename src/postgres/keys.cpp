#include "postgres/keys.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "sql/canonical.h"
#include "sql/pages.h"

namespace sexton::sql::postgres {
namespace {

// A key as the array's type spells it, or nothing if no value of that type equals it.
using Spelling = std::optional<std::string_view>;
using Speller = Spelling (*)(std::string_view key);

Spelling as_it_is(std::string_view key) {
  return key;
}

template <typename Integer>
Spelling as_integer(std::string_view key) {
  Integer number = 0;
  const bool fits = std::from_chars(key.data(), key.data() + key.size(), number).ec == std::errc();
  return fits && is_canonical_integer(key) ? Spelling(key) : std::nullopt;
}

template <typename Integer>
Spelling decimal_as_integer(std::string_view key) {
  const std::size_t last = key.find_last_not_of('0');
  const bool whole = last != std::string_view::npos && key[last] == '.';
  return as_integer<Integer>(whole ? key.substr(0, last) : key);
}

template <typename Integer>
Speller integer_speller(const Column& source) {
  return source.type_class == TypeClass::decimal ? decimal_as_integer<Integer>
                                                 : as_integer<Integer>;
}

Spelling as_uuid(std::string_view key) {
  return is_canonical_uuid(key) ? Spelling(key) : std::nullopt;
}

Spelling without_padding(std::string_view key) {
  return key.substr(0, key.find_last_not_of(' ') + 1);
}

Spelling unless_padded(std::string_view key) {
  return key.ends_with(' ') ? std::nullopt : Spelling(key);
}

// The server prints `t`, but casts to `true`.
Spelling boolean_as_text(std::string_view key) {
  return key == "t" ? "true" : "false";
}

bool is_padded(const Column& column) {
  return column.type.starts_with("character(") || column.type == "bpchar";
}

bool is_address(const Column& column) {
  return column.expression.has_value();
}

// How one column is compared with its keys. The type has no length or scale, since a cast to it
// would cut or round a key to fit.
struct Comparison {
  Sql column;
  std::string type;
  Speller spell = as_it_is;
  bool indexable = true;
  bool hashable = true;
};

Speller text_speller(const Column& source) {
  if (source.type_class == TypeClass::boolean) return boolean_as_text;
  return is_padded(source) ? without_padding : as_it_is;
}

Comparison compare_integers(const KeyColumn& key) {
  const std::string& type = key.column->type;
  const Sql name = column(*key.column);
  if (type == "smallint") return {name, type, integer_speller<std::int16_t>(*key.source)};
  if (type == "integer") return {name, type, integer_speller<std::int32_t>(*key.source)};
  return {name, type, integer_speller<std::int64_t>(*key.source)};
}

// The referred column settles whether trailing spaces count, and which collation applies.
Comparison compare_texts(const KeyColumn& key) {
  const bool native = compares_natively(key);
  const Column& referred = key.source_is_referred ? *key.source : *key.column;
  Comparison texts{column(*key.column), "text", text_speller(*key.source)};
  if (native && is_padded(referred)) {
    texts.type = "bpchar";
    texts.indexable = is_padded(*key.column);
    if (!texts.indexable) texts.column = Sql("{}::bpchar", texts.column);
  } else if (is_padded(*key.column)) {
    texts.type = "bpchar";
    texts.spell = unless_padded;
  }
  const std::string collation = native ? referred.collation : "";
  if (collation != key.column->collation) {
    texts.column =
        Sql("{} COLLATE {}", texts.column, Sql::trusted(collation.empty() ? "\"C\"" : collation));
    texts.indexable = false;
  }
  return texts;
}

Comparison compare_natively(const KeyColumn& key) {
  const Sql name = column(*key.column);
  switch (key.column->type_class) {
    case TypeClass::decimal:
      return {name, "numeric"};
    case TypeClass::civil_time:
      return {name, "timestamp"};
    case TypeClass::instant:
      return {name, "timestamptz"};
    case TypeClass::real:
      return {.column = name,
              .type = key.source->type,
              .hashable = key.source->type == key.column->type};
    default:
      return {name, key.column->type};
  }
}

Comparison compare(const KeyColumn& key) {
  const Column& target = *key.column;
  if (target.type_class == TypeClass::integer) return compare_integers(key);
  if (target.type_class == TypeClass::text) return compare_texts(key);
  if (target.type_class == TypeClass::uuid) return {column(target), "uuid", as_uuid};
  if (compares_natively(key)) return compare_natively(key);
  return {.column = Sql("{}::text COLLATE \"C\"", column(target)),
          .type = "text",
          .spell = text_speller(*key.source),
          .indexable = false};
}

void append_element(Cell key, Speller spell, std::string& out) {
  std::string hex;
  if (key.storage == Storage::blob) {
    hex = "\\x" + absl::BytesToHexString({key.bytes.data(), key.bytes.size()});
    key.bytes = hex;
  }
  const bool absent = key.is_null() || key.bytes.find('\0') != std::string_view::npos;
  const Spelling text = absent ? std::nullopt : spell(key.bytes);
  if (!text) {
    out += "NULL";
    return;
  }
  out += '"';
  for (const char letter : *text) {
    if (letter == '"' || letter == '\\') out += '\\';
    out += letter;
  }
  out += '"';
}

Sql array_of(const Match& match, std::size_t index, Speller spell, const std::string& type) {
  std::string literal = "{";
  for (std::size_t row = 0; row < match.keys->size(); ++row) {
    if (row > 0) literal += ',';
    append_element(match.keys->at(row, index), spell, literal);
  }
  literal += '}';
  return Sql::abridged("...", Sql("{}::{}[]", Value::text(std::move(literal)), Sql::trusted(type)));
}

}  // namespace

KeyArray key_array(const Match& match, std::size_t index) {
  const KeyColumn& key = match.columns[index];
  const Column& target = *key.column;
  // Such a type may have no array type, or be one itself, which unnest would flatten.
  if (target.type_class == TypeClass::other && !is_address(target) && compares_natively(key)) {
    return {.column = as_base_type(target),
            .array = array_of(match, index, as_it_is, "text"),
            .cast_to = Sql::trusted(target.type)};
  }
  const Comparison comparison = compare(key);
  return {.column = comparison.column,
          .array = array_of(match, index, comparison.spell, comparison.type),
          .indexable = comparison.indexable,
          .hashable = comparison.hashable};
}

Sql address_range(const Match& match, std::size_t index) {
  const Column& address = *match.columns[index].column;
  if (!is_address(address) || address.type != "tid") return {};
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = -1;
  for (std::size_t row = 0; row < match.keys->size(); ++row) {
    const Cell key = match.keys->at(row, index);
    if (key.is_null()) continue;
    const std::int64_t page = page_of(key);
    first = std::min(first, page);
    last = std::max(last, page);
  }
  if (last < first) return {};
  return Sql("ctid BETWEEN '({},0)' AND '({},65535)'", Sql::number(first), Sql::number(last));
}

Sql as_base_type(const Column& column) {
  if (column.type_class != TypeClass::other || is_address(column)) return sql::column(column);
  return Sql("{}::{}", sql::column(column), Sql::trusted(column.type));
}

}  // namespace sexton::sql::postgres
