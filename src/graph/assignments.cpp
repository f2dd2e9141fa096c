#include "graph/assignments.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "config/targets.h"
#include "graph/declared.h"
#include "graph/names.h"

namespace sexton::graph {
namespace {

using sql::TypeClass;

bool is_textual(const sql::Column& column) {
  return column.type_class == TypeClass::text || column.type_class == TypeClass::dynamic ||
         column.type.ends_with("citext");
}

std::string name_in(const Link& link, const sql::Column& column) {
  return link.from.table().label + '.' + column.name;
}

// The number in `varchar(40)` or `numeric(12, 0)`.
std::optional<std::int64_t> declared_size(const sql::Column& column) {
  const std::size_t open = column.type.find('(');
  if (open == std::string::npos) return std::nullopt;
  const std::int64_t size = std::strtoll(column.type.c_str() + open + 1, nullptr, 10);
  return size > 0 ? std::optional(size) : std::nullopt;
}

// The most characters that a key's text can have, or nothing if its type sets no limit.
std::optional<std::int64_t> longest_text(const sql::Column& key) {
  const std::string type = absl::AsciiStrToLower(key.type);
  if (key.type_class == TypeClass::uuid) return 36;
  if (key.type_class == TypeClass::integer) {
    if (type.starts_with("bigint")) return type.ends_with("unsigned") ? 20 : 19;
    return type.starts_with("smallint") || type.starts_with("tinyint") ? 5 : 10;
  }
  const std::optional<std::int64_t> size = declared_size(key);
  return size && key.type_class == TypeClass::binary ? std::optional(*size * 2) : size;
}

// The server would find out only at the first long key, when other rows have been changed already.
void check_length(const Assignment& assignment, const Link& link, const sql::Traits& traits) {
  const std::optional<std::int64_t> room = declared_size(*assignment.column);
  if (!room) return;
  std::int64_t longest = 0;
  for (const std::string& text : assignment.texts)
    longest += std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
  const auto refusal = [&](const std::string& why) {
    return link.place.error(
        fmt::format("the template does not fit {}, which is {}: {}",
                    name_in(link, *assignment.column), assignment.column->type, why),
        "shorten the template, or widen the column");
  };
  for (const sql::Column* key : assignment.reads) {
    const std::optional<std::int64_t> length = longest_text(*key);
    if (!length && !traits.loose_types) throw refusal(key->name + " can be of any length");
    longest += length.value_or(1);
  }
  if (longest > *room) throw refusal(fmt::format("it can make {} characters", longest));
}

const sql::Column& template_column(const std::string& name, const sql::Columns& key,
                                   const Link& link) {
  const sql::Table& table = link.from.table();
  const sql::Column& column = find_column(table, {name}, link.place);
  if (std::ranges::count(key, &column) + std::ranges::count(table.primary_key, column.name) == 0) {
    throw link.place.error(
        fmt::format("a template reads only the row's key, and {} is not part of that",
                    name_in(link, column)),
        key.empty() ? "give the table a primary key, or a `key` under `tables`"
                    : fmt::format("use {{{}}}", fmt::join(sql::names_of(key), "} and {")));
  }
  const std::set others{TypeClass::integer, TypeClass::decimal, TypeClass::uuid, TypeClass::binary};
  if (is_textual(column) || others.contains(column.type_class)) return column;
  throw link.place.error(
      fmt::format("a template cannot read {}, which is {}", name_in(link, column), column.type),
      "it reads numbers, texts, UUIDs and bytes");
}

Assignment bind_template(const sql::Column& column, const std::string& text,
                         const sql::Columns& key, const Link& link, const sql::Dialect& dialect) {
  if (!is_textual(column)) {
    throw link.place.error(fmt::format("a template makes text, which does not fit {}: it is {}",
                                       name_in(link, column), column.type),
                           "give that column null or a fixed value");
  }
  const config::Template parsed(config::Value(link.place, "template", text, text));
  Assignment assignment{.column = &column, .texts = parsed.texts()};
  for (const std::string& name : parsed.columns())
    assignment.reads.push_back(&template_column(name, key, link));
  check_length(assignment, link, dialect.traits());
  assignment.value = value_for(assignment, dialect, {});
  return assignment;
}

Assignment bind_value(const sql::Column& column, const config::Literal& literal, const Link& link,
                      const sql::Dialect& dialect) {
  if (!literal.text) return clear(column, link);
  const sql::Value value = value_of(literal, column);
  // The server would find out only at the first row, when other roots have gone already.
  if (!dialect.traits().loose_types && !fits(value, column)) {
    throw link.place.error(fmt::format("the value in `set` does not fit {}, which is {}",
                                       name_in(link, column), column.type));
  }
  return {&column, dialect.value(column, value.cell())};
}

// A row counts as redacted while it has the values, so each must stay what the config says.
void check_stored_as_given(const sql::Column& column, const std::string& text, const Link& link) {
  const std::string type = absl::AsciiStrToLower(column.type);
  const bool is_time = type.starts_with("date") || type.starts_with("time");
  if (is_time && !column.is_container && !text.empty() && !absl::ascii_isdigit(text.front()) &&
      !text.ends_with("infinity")) {
    throw link.place.error(
        fmt::format("{} needs a fixed time, since Sexton checks later that the row still has it",
                    name_in(link, column)),
        "give it null or a date; to record when an entity was erased, make it the table's `mark`");
  }
  const std::size_t point = text.find('.');
  const std::size_t comma = type.find(',');
  if (column.type_class != TypeClass::decimal || point == std::string::npos ||
      !declared_size(column))
    return;
  const std::int64_t scale =
      comma == std::string::npos ? 0 : std::strtoll(type.c_str() + comma + 1, nullptr, 10);
  if (std::cmp_less_equal(text.find_last_not_of('0') - point, scale)) return;
  throw link.place.error(
      fmt::format("{} is {}, which would round {}", name_in(link, column), column.type, text),
      "give it fewer decimal places");
}

const Assignment* assignment_to(const Link& link, const std::string& name) {
  const auto found = std::ranges::find_if(
      link.set, [&](const Assignment& each) { return each.column->name == name; });
  return found == link.set.end() ? nullptr : &*found;
}

bool is_null(const Assignment& assignment) {
  return assignment.value.show('"') == "NULL";
}

// `{a}{b}` makes the same text of 1 and 11 as of 11 and 1.
bool keeps_columns_apart(const Assignment& assignment) {
  for (std::size_t i = 1; i < assignment.reads.size(); ++i) {
    if (std::ranges::all_of(assignment.texts[i], absl::ascii_isdigit)) return false;
  }
  return true;
}

// Returns the columns whose values can still be told from the index's, once a template has written
// to it. Returns nothing if none does, or if a NULL keeps its rows from colliding.
std::optional<std::set<std::string>> columns_left_in(const sql::Index& index, const Link& link) {
  std::set<std::string> names;
  bool has_template = false;
  for (const std::string& name : index.columns) {
    const Assignment* assignment = assignment_to(link, name);
    if (assignment == nullptr) {
      names.insert(name);
      continue;
    }
    if (is_null(*assignment)) return std::nullopt;
    has_template |= !assignment->reads.empty();
    if (!keeps_columns_apart(*assignment)) continue;
    for (const sql::Column* column : assignment->reads) names.insert(column->name);
  }
  return has_template ? std::optional(names) : std::nullopt;
}

void check_templates(const Link& link, const sql::Columns& key) {
  const sql::Table& table = link.from.table();
  for (const Assignment& each : link.set) {
    if (!sets_any(link, each.reads)) continue;
    throw link.place.error(fmt::format("the template for {} reads a column that is overwritten too",
                                       name_in(link, *each.column)),
                           "leave the row's key as it is");
  }
  for (const sql::Index& index : table.indexes) {
    const auto left = index.unique ? columns_left_in(index, link) : std::nullopt;
    const auto is_left = [&](const std::vector<std::string>& names) {
      return !left || (!names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
        return left->contains(name);
      }));
    };
    if (is_left(sql::names_of(key)) || is_left(table.primary_key)) continue;
    throw link.place.error(
        fmt::format("the template can give two rows of {} the same value, which the unique index "
                    "{} forbids",
                    table.label, index.name),
        fmt::format("put the whole key in it, as in {{{}}}", fmt::join(sql::names_of(key), "}-{")));
  }
}

}  // namespace

Assignment clear(const sql::Column& column, const Link& link) {
  if (column.nullable) return {&column, sql::Sql("NULL")};
  throw link.place.error(
      name_in(link, column) + " cannot be NULL",
      std::ranges::count(link.from.columns, &column) == 0
          ? "allow NULL in it, or give it a fixed value or a `template`"
          : fmt::format("allow NULL in it, or hand the rows to a ghost row that stays, with "
                        "`on_delete: redact` and `set: {{{}: GHOST_ID}}`",
                        column.name));
}

void add_assignments(Link& link, const std::vector<config::Assignment>& set,
                     const sql::Columns& key, const sql::Dialect& dialect) {
  for (const config::Assignment& each : set) {
    const sql::Column& column = find_column(link.from.table(), each.column, link.place);
    link.sets_only_nulls &= !each.value.text;
    link.set.push_back(each.is_template
                           ? bind_template(column, each.value.text.value_or(""), key, link, dialect)
                           : bind_value(column, each.value, link, dialect));
  }
  for (const Assignment& each : link.set) {
    if (!each.column->generated) continue;
    throw link.place.error(name_in(link, *each.column) + " is generated, so it cannot be written");
  }
  check_templates(link, key);
}

Link redaction_of(const End& key, const std::vector<config::Assignment>& set, const Place& place,
                  const sql::Dialect& dialect) {
  Link link{.place = place, .from = key, .to = key, .action = Action::redact};
  const sql::Table& table = key.table();
  // Unless its rows have stable addresses, a batch tells them apart by the table's own key.
  const sql::Columns own =
      table.address.kind == sql::Address::Kind::stable ? sql::Columns() : table.key();
  for (const config::Assignment& each : set) {
    const sql::Column& column = find_column(table, each.column, place);
    if (!each.is_template) check_stored_as_given(column, each.value.text.value_or(""), link);
    if (std::ranges::count(key.columns, &column) + std::ranges::count(own, &column) == 0) continue;
    throw place.error(name_in(link, column) + " identifies the row, so it cannot be redacted",
                      "leave it out, or have the row deleted");
  }
  add_assignments(link, set, key.columns, dialect);
  check_fixed_values(link);
  return link;
}

void spare_erased_values(Link& link, const Graph& graph, const sql::Dialect& dialect) {
  for (const auto* links : {&graph.redactions, &graph.links}) {
    for (const Link& other : *links) {
      if (other.action != Action::redact || !covers(other.from.relation, link.from.relation) ||
          sets_any(other, other.from.columns))
        continue;
      for (Assignment& each : link.set) {
        const Assignment* theirs = assignment_to(other, each.column->name);
        if (theirs == nullptr || theirs->value.show('"') == each.value.show('"')) continue;
        const sql::Sql now = sql::column(*each.column);
        each.value = sql::Sql("CASE WHEN {} THEN {} ELSE {} END",
                              dialect.state_dialect().differs(*each.column, now, theirs->value),
                              each.value, now);
      }
    }
  }
}

const Link* find_redaction(const Graph& graph, sql::Relation relation) {
  const auto found = std::ranges::find_if(
      graph.redactions, [&](const Link& each) { return covers(each.from.relation, relation); });
  return found == graph.redactions.end() ? nullptr : &*found;
}

bool sets_any(const Link& link, const sql::Columns& columns) {
  return std::ranges::any_of(
      columns, [&](const sql::Column* each) { return assignment_to(link, each->name) != nullptr; });
}

sql::Sql value_for(const Assignment& assignment, const sql::Dialect& dialect, const sql::Sql& row) {
  if (assignment.reads.empty()) return assignment.value;
  std::vector<sql::Sql> texts;
  for (std::size_t i = 0; i < assignment.texts.size(); ++i) {
    if (!assignment.texts[i].empty()) texts.emplace_back(sql::Value::text(assignment.texts[i]));
    if (i == assignment.reads.size()) break;
    const sql::Column& column = *assignment.reads[i];
    texts.push_back(
        dialect.state_dialect().text_of(column, sql::Sql("{}{}", row, sql::column(column))));
  }
  return dialect.state_dialect().concatenation(*assignment.column, texts);
}

void check_fixed_values(const Link& link) {
  const auto is_fixed = [&](const std::string& name) {
    const Assignment* assignment = assignment_to(link, name);
    return assignment != nullptr && assignment->reads.empty() && !is_null(*assignment);
  };
  for (const sql::Index& index : link.from.table().indexes) {
    if (!index.unique || !std::ranges::all_of(index.columns, is_fixed)) continue;
    throw link.place.error(
        fmt::format("`set` gives every row the same value, which the unique index {} forbids",
                    index.name),
        "set one of its columns to null, or to a template such as {template: \"gone-{id}\"}");
  }
}

}  // namespace sexton::graph
