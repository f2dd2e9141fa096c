#include "graph/tenants.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"
#include "graph/indexes.h"
#include "graph/names.h"

namespace sexton::graph {
namespace {

bool includes_column(const sql::Columns& columns, const sql::Column& column) {
  return std::ranges::count(columns, column.name, &sql::Column::name) > 0;
}

}  // namespace

const sql::Column* entity_tenant_of(const sql::Table& table, const config::Config& config,
                                    const sql::Catalog& catalog) {
  if (table.is_remote) return table.column("tenant");
  for (const config::Entity& entity : config.entities) {
    if (!entity.tenant || !entity.table) continue;
    if (find_table(catalog, *entity.table, entity.place).includes(table))
      return &find_column(table, *entity.tenant, entity.place);
  }
  return nullptr;
}

const sql::Column* tenant_column_of(const sql::Table& table, const config::Config& config,
                                    const sql::Catalog& catalog) {
  if (table.is_remote) return nullptr;
  if (const sql::Column* own = entity_tenant_of(table, config, catalog)) return own;
  for (const config::Link& link : config.links) {
    if (link.tenant && &find_table(catalog, link.from, link.place) == &table)
      return &find_column(table, *link.tenant, link.place);
  }
  const auto usual = std::ranges::find_if(table.columns, [](const sql::Column& column) {
    return equal_ignoring_case(column.name, "tenant_id");
  });
  return usual == table.columns.end() ? nullptr : &*usual;
}

void add_tenant(Link& link, const config::Link& declared, const config::Config& config,
                const sql::Catalog& catalog) {
  if (!declared.tenant) return;
  const sql::Column& own = find_column(link.from.table(), *declared.tenant, link.place);
  if (includes_column(link.from.columns, own)) {
    throw link.place.error(fmt::format("{} is both in `from` and the link's `tenant`", own.name),
                           "name it in only one of them");
  }
  const sql::Column* referred = entity_tenant_of(link.to.table(), config, catalog);
  // Another link to this entity of another service has no `tenant`, which `check` reports.
  if (referred == nullptr && link.to.table().is_remote) return;
  if (referred == nullptr) {
    throw link.place.error(
        fmt::format("`tenant` is for a link to an entity that has one, and {} has none",
                    link.to.table().label),
        "give the entity a `tenant`, or list the tenant's column in `from` and `to`");
  }
  if (!includes_column(link.to.columns, *referred) && is_unique(link.to)) return;
  std::erase(link.to.columns, referred);
  link.from.columns.insert(link.from.columns.begin(), &own);
  link.to.columns.insert(link.to.columns.begin(), referred);
}

void align_with_tenants(std::vector<Link>& links, const config::Config& config,
                        const sql::Catalog& catalog) {
  if (std::ranges::none_of(config.entities, [](auto& each) { return each.tenant.has_value(); }))
    return;
  for (const Entity& entity : entities_of(config, catalog)) {
    if (!entity.has_tenant_in_key()) continue;
    for (Link& link : links) {
      if (!overlaps(link.to.relation, entity.key.relation) ||
          !includes_column(link.to.columns, entity.column())) {
        continue;
      }
      if (includes_column(link.to.columns, *entity.tenant)) {
        if (link.to.columns.size() != 2 || same_columns(link.to, entity.key)) continue;
        std::ranges::reverse(link.from.columns);
        std::ranges::reverse(link.to.columns);
      } else if (link.action != Action::keep && !is_unique(link.to)) {
        throw link.place.error(
            fmt::format("{} refers to {} without its tenant, and two tenants may have the same ID",
                        describe(link.from), describe(link.to)),
            fmt::format("add `tenant: COLUMN` to the link, or a unique index on {}",
                        describe(link.to)));
      }
    }
  }
}

}  // namespace sexton::graph
