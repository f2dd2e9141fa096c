#include <fmt/core.h>

#include <algorithm>

#include "base/ids.h"
#include "graph/embedded_ids.h"
#include "graph/graph.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "graph/remote.h"
#include "graph/tenants.h"

namespace sexton::graph {
namespace {

// As long as sexton_tombstone's column.
constexpr std::size_t longest_entity_name = 64;

bool can_be_typed(const sql::Column& column) {
  using enum sql::TypeClass;
  const sql::TypeClass type = column.type_class;
  return type == integer || type == decimal || type == text || type == uuid || type == binary ||
         type == dynamic || column.type.ends_with("citext");
}

sql::Columns given_key_of(const sql::Table& table, const config::Config& config,
                          const sql::Catalog& catalog) {
  for (const config::TableOptions& options : config.tables) {
    if (options.key.empty() || &find_table(catalog, options.table, options.place) != &table)
      continue;
    return find_columns(table, options.key, options.place);
  }
  return table.primary_key.empty() ? table.key() : table.columns_named(table.primary_key);
}

void check_key(const Entity& entity) {
  const std::string& table = entity.key.table().label;
  sql::Columns ids = entity.key.columns;
  std::erase(ids, entity.tenant);
  if (entity.tenant != nullptr && !can_be_typed(*entity.tenant)) {
    throw entity.config->place.error(
        fmt::format("its tenant, {}.{}, must hold a number, a text, a UUID or bytes", table,
                    entity.tenant->name));
  }
  if (ids.size() == 1 && can_be_typed(*ids.front())) return;
  const bool may_have_tenant = entity.tenant == nullptr && ids.size() == 2;
  throw entity.config->place.error(
      fmt::format("{} needs a key of one column that holds a number, a text, a UUID or bytes{}",
                  table, entity.tenant != nullptr ? ", besides its tenant" : ""),
      fmt::format("{}name one, as in `tables: {{{}: {{key: [id]}}}}`",
                  may_have_tenant ? "if one column is the tenant, add `tenant: COLUMN`; or " : "",
                  table));
}

}  // namespace

sql::Columns key_of(const sql::Table& table, const config::Config& config,
                    const sql::Catalog& catalog) {
  sql::Columns key = given_key_of(table, config, catalog);
  const sql::Column* tenant = entity_tenant_of(table, config, catalog);
  if (tenant != nullptr && key.size() == 1 && key.front() != tenant && !is_unique({{&table}, key}))
    key.insert(key.begin(), tenant);
  return key;
}

std::vector<Entity> entities_of(const config::Config& config, const sql::Catalog& catalog) {
  std::vector<Entity> entities;
  for (const config::Entity& each : config.entities) {
    if (each.name.size() > longest_entity_name) throw each.place.error("its name is over 64 bytes");
    if (!each.table) {
      if (const auto key = remote_key(catalog, each.name))
        entities.emplace_back(Entity{&each, *key}).tenant =
            entity_tenant_of(key->table(), config, catalog);
      continue;
    }
    const sql::Table& table = find_table(catalog, *each.table, each.place);
    Entity entity{&each, {{&table}, key_of(table, config, catalog)}};
    entity.tenant = entity_tenant_of(table, config, catalog);
    check_key(entity);
    for (const Entity& other : entities) {
      if (!overlaps(other.key.relation, entity.key.relation)) continue;
      throw each.place.error(fmt::format("{} is already entity \"{}\"", table.label, other.name()));
    }
    entity.key_changes_unseen =
        !config.guards || std::ranges::any_of(entity.key.columns, &sql::Column::cascades_unseen);
    entities.push_back(entity);
  }
  return entities;
}

std::set<std::string> schemas_in_use(const config::Config& config, const sql::Catalog& catalog) {
  std::set<std::string> schemas;
  for (const config::Entity& each : config.entities) {
    if (each.table) schemas.insert(find_table(catalog, *each.table, each.place).schema);
  }
  for (const config::Link& each : config.links)
    schemas.insert(find_table(catalog, each.from, each.place).schema);
  for (const config::Policy& each : config.retention)
    schemas.insert(find_table(catalog, each.table, each.place).schema);
  return schemas;
}

sql::Sql key_text(const sql::Dialect& dialect, const End& end, const End& referred,
                  const sql::Sql& row) {
  std::vector<sql::KeyPart> parts;
  for (std::size_t i = 0; i < end.columns.size(); ++i) {
    parts.push_back(
        {sql::Sql("{}{}", row, sql::column(*end.columns[i])), end.columns[i], referred.columns[i]});
  }
  return dialect.state_dialect().key_text(parts);
}

std::int64_t point_id(const End& end) {
  const std::string name = describe(end) + (end.relation.only ? " only" : "");
  return std::stoll(sha256(name).substr(0, 12), nullptr, 16);
}

bool same_columns(const End& a, const End& b) {
  return overlaps(a.relation, b.relation) && sql::names_of(a.columns) == sql::names_of(b.columns) &&
         describe_embedding(a) == describe_embedding(b);
}

}  // namespace sexton::graph
