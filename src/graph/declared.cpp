#include "graph/declared.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/spelling.h"
#include "graph/assignments.h"
#include "graph/embedded_ids.h"
#include "graph/matching.h"
#include "graph/names.h"
#include "graph/remote.h"
#include "graph/tenants.h"
#include "sql/canonical.h"

namespace sexton::graph {
namespace {

// The `key:` of each table in `tables:`; empty where it has none.
using Keys = std::map<const sql::Table*, sql::Columns>;

Keys declared_keys(const config::Config& config, const sql::Catalog& catalog) {
  Keys keys;
  for (const config::TableOptions& options : config.tables) {
    const sql::Table& table = find_table(catalog, options.table, options.place);
    if (options.mark) find_column(table, options.mark->column, options.place);
    if (!keys.emplace(&table, find_columns(table, options.key, options.place)).second) {
      throw options.place.error(fmt::format("{} is listed twice", table.label));
    }
  }
  return keys;
}

sql::Columns referred_columns(const sql::Table& table, const config::TableName& name,
                              const Keys& keys, const Place& place) {
  if (!name.columns.empty()) return find_columns(table, name.columns, place);
  const auto declared = keys.find(&table);
  if (declared != keys.end() && !declared->second.empty()) return declared->second;
  if (!table.primary_key.empty()) return table.columns_named(table.primary_key);
  throw place.error(fmt::format("{} has no primary key to refer to", table.label),
                    fmt::format("name its columns, as in `to: {}(id)`", table.label));
}

// Nothing for another service's entity, unless the catalog has been given its table.
std::optional<End> target_of(const config::Link& link, const config::Config& config,
                             const sql::Catalog& catalog, const Keys& keys) {
  std::optional<config::TableName> name = link.to;
  if (!name) {
    const auto entity = std::ranges::find(config.entities, *link.entity, &config::Entity::name);
    if (entity != config.entities.end()) name = entity->table;
  }
  if (!name) return remote_key(catalog, *link.entity);
  const sql::Table& table = find_table(catalog, *name, link.place);
  if (name->columns.empty() && entity_tenant_of(table, config, catalog) != nullptr)
    return End{{&table}, key_of(table, config, catalog)};
  return End{{&table}, referred_columns(table, *name, keys, link.place)};
}

// `nullify` leaves a row in its tenant, so it does not clear the column that refers to `tenant`.
// Nor does it clear a NOT NULL column beside one that can be NULL, which ends the reference alone.
void clear_columns(Link& link, const sql::Column* tenant) {
  sql::Columns columns;
  for (std::size_t i = 0; i < link.from.columns.size(); ++i) {
    if (tenant == nullptr || link.from.columns.size() == 1 || link.to.columns[i] != tenant)
      columns.push_back(link.from.columns[i]);
  }
  const bool has_nullable = std::ranges::any_of(columns, &sql::Column::nullable);
  for (const sql::Column* column : std::views::reverse(columns)) {
    if (column->nullable || !has_nullable) link.set.insert(link.set.begin(), clear(*column, link));
  }
}

void check_ends(const Link& link, const sql::Column* tenant) {
  if (link.from.columns.size() != link.to.columns.size()) {
    throw link.place.error(
        fmt::format("{} and {} differ in their number of columns", describe(link.from),
                    describe(link.to)),
        tenant != nullptr ? "name the referring row's tenant too, with `tenant: COLUMN`" : "");
  }
}

}  // namespace

sql::Value value_of(const config::Literal& literal, const sql::Column& column) {
  using sql::TypeClass;
  if (!literal.text) return {};
  const std::string& text = *literal.text;
  const TypeClass type = column.type_class;
  const bool numeric = type == TypeClass::integer || type == TypeClass::decimal ||
                       type == TypeClass::boolean || column.type == "bit(1)";
  if (numeric || (type == TypeClass::dynamic && literal.plain)) {
    if (equal_ignoring_case(text, "true")) return sql::Value::integer(1);
    if (equal_ignoring_case(text, "false")) return sql::Value::integer(0);
    if (sql::is_canonical_integer(text)) return sql::Value(sql::Cell{sql::Storage::integer, text});
  }
  return sql::Value::text(text);
}

bool fits(const sql::Value& value, const sql::Column& column) {
  using sql::TypeClass;
  const sql::Cell cell = value.cell();
  const TypeClass type = column.type_class;
  double number = 0;
  if (type == TypeClass::integer) return cell.storage == sql::Storage::integer;
  if (type == TypeClass::decimal || type == TypeClass::real)
    return absl::SimpleAtod(std::string(cell.bytes), &number);
  const std::size_t open = column.type.find('(');
  if (type != TypeClass::text || open == std::string::npos) return true;
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return std::ranges::count_if(cell.bytes, starts_character) <=
         std::stoll(column.type.substr(open + 1));
}

std::vector<Link> declared_links(const config::Config& config, const sql::Catalog& catalog,
                                 const sql::Dialect& dialect) {
  for (const config::Entity& each : config.entities) {
    if (each.table) find_table(catalog, *each.table, each.place);
  }
  const Keys keys = declared_keys(config, catalog);
  std::vector<Link> links;
  for (const config::Link& declared : config.links) {
    const Place& place = declared.place;
    const sql::Table& from = find_table(catalog, declared.from, place);
    Link link{.place = place,
              .from = {{&from}, find_columns(from, declared.from.columns, place)},
              .action = declared.on_delete,
              .collect = declared.collect,
              .at_request = declared.at_request};
    if (declared.when) {
      link.when = sql::Fragment{*declared.when};
      link.when_has_query = has_query(link.when);
    }
    const std::optional<End> target = target_of(declared, config, catalog, keys);
    const sql::Column* tenant = nullptr;
    if (target) {
      link.to = *target;
      tenant = entity_tenant_of(link.to.table(), config, catalog);
      add_tenant(link, declared, config, catalog);
      check_ends(link, tenant);
    }
    if (link.action == Action::nullify && !edits_value(declared)) clear_columns(link, tenant);
    add_assignments(link, declared.set,
                    declared.set.empty() ? sql::Columns() : key_of(from, config, catalog), dialect);
    if (!target) continue;
    embed_id(link, declared, dialect);
    check_types(link, dialect.traits());
    links.push_back(std::move(link));
  }
  return links;
}

}  // namespace sexton::graph
