#include "graph/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"

namespace sexton::graph {
namespace {

template <typename Thing>
std::vector<const Thing*> named(const std::vector<const Thing*>& things, std::string Thing::* part,
                                const config::Name& name) {
  std::vector<const Thing*> exact;
  std::vector<const Thing*> loose;
  for (const Thing* thing : things) {
    if (thing->*part == name.text) exact.push_back(thing);
    if (!name.quoted && equal_ignoring_case(thing->*part, name.text)) loose.push_back(thing);
  }
  return exact.empty() ? loose : exact;
}

std::vector<const sql::Table*> tables_in_reach(const sql::Catalog& catalog,
                                               const std::optional<config::Name>& schema) {
  std::vector<const sql::Table*> tables;
  for (const sql::Table& table : catalog.tables) {
    if (schema || table.on_search_path) tables.push_back(&table);
  }
  return schema ? named(tables, &sql::Table::schema, *schema) : tables;
}

Error no_table(const sql::Catalog& catalog, const std::string& written, const Place& place) {
  std::vector<std::string> known;
  for (const sql::Table& table : catalog.tables) {
    if (equal_ignoring_case(table.name, written)) {
      known = {table.label};
      break;
    }
    known.push_back(table.label);
  }
  return place.error(fmt::format("there is no table \"{}\" that this role can see", written),
                     did_you_mean(written, known));
}

Error ambiguous(const std::string& written, const std::string& one, const std::string& other,
                const Place& place) {
  return place.error(fmt::format(R"("{}" could mean "{}" or "{}")", written, one, other),
                     "write the name exactly as the database has it");
}

}  // namespace

const sql::Table& find_table(const sql::Catalog& catalog, const config::TableName& name,
                             const Place& place) {
  const std::string written = (name.schema ? name.schema->text + "." : "") + name.table.text;
  const auto found = named(tables_in_reach(catalog, name.schema), &sql::Table::name, name.table);
  if (found.empty()) throw no_table(catalog, written, place);
  if (found.size() > 1) throw ambiguous(written, found[0]->label, found[1]->label, place);
  if (found[0]->is_view) {
    throw place.error(fmt::format("\"{}\" is not a table", found[0]->label),
                      "name the table that holds its rows");
  }
  return *found[0];
}

const sql::Column& find_column(const sql::Table& table, const config::Name& name,
                               const Place& place) {
  sql::Columns columns;
  for (const sql::Column& column : table.columns) columns.push_back(&column);
  const sql::Columns found = named(columns, &sql::Column::name, name);
  if (found.empty()) {
    throw place.error(fmt::format("{} has no column \"{}\"", table.label, name.text),
                      did_you_mean(name.text, sql::names_of(columns)));
  }
  if (found.size() > 1) throw ambiguous(name.text, found[0]->name, found[1]->name, place);
  return *found[0];
}

sql::Columns find_columns(const sql::Table& table, const std::vector<config::Name>& names,
                          const Place& place) {
  sql::Columns columns;
  for (const config::Name& name : names) {
    const sql::Column* column = &find_column(table, name, place);
    if (std::ranges::find(columns, column) != columns.end()) {
      throw place.error(fmt::format("column \"{}\" is named twice", column->name));
    }
    columns.push_back(column);
  }
  return columns;
}

}  // namespace sexton::graph
