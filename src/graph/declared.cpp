#include "graph/declared.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/spelling.h"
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

Assignment clear(const sql::Column& column, const Link& link) {
  if (!column.nullable) {
    throw link.place.error(
        fmt::format("{}.{} cannot be NULL", link.from.table().label, column.name),
        "allow NULL in it, or choose another value or action");
  }
  return {&column, sql::Sql("NULL")};
}

// `nullify` leaves a row in its tenant, so it does not clear the column that refers to `tenant`.
void add_assignments(Link& link, const config::Link& declared, const sql::Column* tenant,
                     const sql::Dialect& dialect) {
  if (link.action == Action::nullify) {
    for (std::size_t i = 0; i < link.from.columns.size(); ++i) {
      if (tenant == nullptr || link.from.columns.size() == 1 || link.to.columns[i] != tenant)
        link.set.push_back(clear(*link.from.columns[i], link));
    }
  }
  for (const config::Assignment& each : declared.set) {
    const sql::Column& column = find_column(link.from.table(), each.column, link.place);
    const sql::Value value = value_of(each.value, column);
    link.sets_only_nulls &= !each.value.text;
    // The server would find out only at the first row, when other roots have gone already.
    if (each.value.text && !dialect.traits().loose_types && !fits(value, column)) {
      throw link.place.error(fmt::format("the value in `set` does not fit {}.{}, which is {}",
                                         link.from.table().label, column.name, column.type));
    }
    link.set.push_back(each.value.text ? Assignment{&column, dialect.value(column, value.cell())}
                                       : clear(column, link));
  }
  for (const Assignment& each : link.set) {
    if (!each.column->generated) continue;
    throw link.place.error(fmt::format("{}.{} is generated, so it cannot be written",
                                       link.from.table().label, each.column->name));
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
    add_assignments(link, declared, tenant, dialect);
    if (!target) continue;
    check_types(link, dialect.traits());
    links.push_back(std::move(link));
  }
  return links;
}

}  // namespace sexton::graph
