#include "graph/matching.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/canonical.h"

namespace sexton::graph {
namespace {

using Class = sql::TypeClass;

constexpr const char* one_id_hint =
    "say where the ID is, as in `path: $.user.id`, or `path: \"$[*]\"` for each element of an "
    "array";

bool is_one_of(const sql::Column& column, std::initializer_list<Class> classes) {
  return std::ranges::count(classes, column.type_class) > 0;
}

bool is_number(const sql::Column& column) {
  return is_one_of(column, {Class::integer, Class::decimal, Class::real});
}

// The length in `char(32)`; nothing for a type that declares none.
std::optional<std::int64_t> length_of(const sql::Column& column) {
  const std::size_t open = column.type.find('(');
  if (open == std::string::npos || !is_one_of(column, {Class::text, Class::binary}))
    return std::nullopt;
  return std::stoll(column.type.substr(open + 1));
}

// Across types, only the same text matches. This asks whether `a` can spell a value of `b`.
bool can_spell(const sql::Column& a, const sql::Column& b) {
  constexpr std::int64_t uuid_bytes = 16;
  constexpr std::int64_t uuid_digits = 32;
  constexpr std::int64_t uuid_characters = 36;
  if (is_one_of(a, {Class::other, Class::id, Class::dynamic})) return true;
  if (is_number(a)) return is_number(b);
  if (a.type_class == Class::civil_time) {
    return b.type_class == Class::instant && !b.type.ends_with("time zone");
  }
  const std::int64_t length = length_of(a).value_or(-1);
  if (a.type_class == Class::binary && a.type == "bytea") return false;
  if (!is_one_of(a, {Class::text, Class::binary})) return false;
  if (b.type_class == Class::uuid) return length < 0 || length >= uuid_characters;
  // One end has a UUID's bytes, and the other its text.
  const std::int64_t other = length_of(b).value_or(-1);
  return std::min(length, other) != uuid_bytes ||
         (std::max(length, other) != uuid_digits && std::max(length, other) != uuid_characters);
}

bool can_match(const sql::Column& from, const sql::Column& to, const sql::Traits& traits) {
  if (from.is_container != to.is_container) return false;
  if (traits.loose_types || sql::compares_natively({&from, &to})) return true;
  return can_spell(from, to) || can_spell(to, from);
}

// JSON, or an array as PostgreSQL prints one. A UUID between braces is neither.
bool is_list(std::string_view text) {
  if (text.starts_with('[')) return text.ends_with(']') || text.find(',') != std::string::npos;
  return text == "{}" || (text.starts_with('{') && text.find_first_of(",\"") != std::string::npos);
}

// Whether the first rows have values in this column of text, and all are lists.
bool holds_lists(sql::Connection& db, const End& end, std::size_t place, const sql::Sql& when) {
  const sql::Column& column = *end.columns[place];
  if (!is_one_of(column, {Class::text, Class::dynamic})) return false;
  sql::Rows sample;
  try {
    sample = sql::read(
        db,
        sql::Sql("SELECT CASE WHEN {} THEN substr({}, 1, 10000) END FROM {} LIMIT 100",
                 sql::all_of({when}), sql::column(column), db.dialect().relation(end.relation)));
  } catch (const sql::Failure& failure) {
    // The plan's own statements report a missing grant, if they need this table.
    if (failure.cause() != sql::Cause::denied) throw;
  }
  bool has_any = false;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const std::string_view text = sample.at(row, 0).bytes;
    if (!text.empty() && !is_list(text)) return false;
    has_any |= !text.empty();
  }
  return has_any;
}

}  // namespace

void check_types(const Link& link, const sql::Traits& traits) {
  for (std::size_t i = 0; link.action != Action::keep && i < link.from.columns.size(); ++i) {
    const sql::Column& from = *link.from.columns[i];
    const sql::Column& to = *link.to.columns[i];
    if (from.embedding || can_match(from, to, traits)) continue;
    throw link.place.error(
        fmt::format("this link can match no row: {}.{} is {}{}, and {}.{} is {}",
                    link.from.table().label, from.name, from.type,
                    from.is_container ? " and holds many values" : "", link.to.table().label,
                    to.name, to.type),
        from.is_container ? one_id_hint : "give both the same type, or link another column");
  }
}

void check_values(sql::Connection& db, const Link& link) {
  for (std::size_t i = 0; link.action != Action::keep && i < link.from.columns.size(); ++i) {
    if (link.from.columns[i]->embedding) continue;
    if (!holds_lists(db, link.from, i, link.when) || holds_lists(db, link.to, i, {})) continue;
    throw link.place.error(fmt::format("this link can match no row: {}.{} holds lists or JSON",
                                       link.from.table().label, link.from.columns[i]->name),
                           one_id_hint);
  }
}

}  // namespace sexton::graph
