#include "graph/remote.h"

#include <algorithm>

#include "graph/names.h"

namespace sexton::graph {
namespace {

using sql::TypeClass;

// An event has an ID and a tenant as text. Where every referring column holds UUIDs, or every one
// bytes, any spelling of those is understood.
sql::Column key_column(const config::Entity& entity, std::string name,
                       const sql::Columns& referring) {
  const auto count = [&](TypeClass type) {
    return std::ranges::count(referring, type, &sql::Column::type_class);
  };
  sql::Column id{
      .name = std::move(name), .type = "id", .type_class = TypeClass::id, .nullable = false};
  if (referring.empty()) return id;
  if (std::max(count(TypeClass::uuid), count(TypeClass::binary)) == std::ssize(referring)) {
    id.type = referring.front()->type;
    id.type_class = referring.front()->type_class;
  } else if (count(TypeClass::binary) > 0) {
    throw entity.place.error("some of the columns that refer to it hold bytes, and some do not",
                             "give them one type");
  }
  return id;
}

// The entity has a tenant only if every link to it has one.
std::vector<sql::Column> key_columns(const config::Entity& entity, const config::Config& config,
                                     const sql::Catalog& catalog) {
  const sql::Column text{.type_class = TypeClass::text};
  std::size_t links = 0;
  sql::Columns ids;
  sql::Columns tenants;
  for (const config::Link& link : config.links) {
    if (link.entity != entity.name) continue;
    const sql::Table& table = find_table(catalog, link.from, link.place);
    const sql::Column* id = find_columns(table, link.from.columns, link.place).front();
    // A link with `match: uuid` understands the ID whatever the others make of it.
    if (!link.embedding || !link.embedding->is_uuid) ids.push_back(link.embedding ? &text : id);
    ++links;
    if (link.tenant) tenants.push_back(&find_column(table, *link.tenant, link.place));
  }
  if (tenants.size() < links) return {key_column(entity, "id", ids)};
  return {key_column(entity, "tenant", tenants), key_column(entity, "id", ids)};
}

}  // namespace

void add_remote_tables(const config::Config& config, sql::Catalog& catalog) {
  for (const config::Entity& entity : config.entities) {
    if (entity.table || remote_key(catalog, entity.name)) continue;
    sql::Table table{.name = entity.name,
                     .label = "entity " + entity.name,
                     .is_remote = true,
                     .columns = key_columns(entity, config, catalog)};
    for (const sql::Column& column : table.columns) table.primary_key.push_back(column.name);
    table.indexes = {{.columns = table.primary_key, .unique = true}};
    catalog.remote.push_back(std::move(table));
  }
}

std::optional<End> remote_key(const sql::Catalog& catalog, const std::string& entity) {
  const auto table = std::ranges::find(catalog.remote, entity, &sql::Table::name);
  if (table == catalog.remote.end()) return std::nullopt;
  return End{{&*table}, table->columns_named(table->primary_key)};
}

}  // namespace sexton::graph
