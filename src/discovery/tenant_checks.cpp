#include <fmt/core.h>

#include <algorithm>

#include "discovery/checks.h"
#include "discovery/yaml_writer.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "graph/tenants.h"

namespace sexton::discovery {
namespace {

void check_remote_links(const CheckContext& context, const graph::Entity& entity) {
  const config::Config& config = context.database.config;
  const sql::Catalog& catalog = context.database.catalog;
  const bool any_has_tenant = std::ranges::any_of(config.links, [&](const config::Link& link) {
    return link.entity == entity.name() && link.tenant;
  });
  for (const config::Link& link : config.links) {
    if (link.entity != entity.name() || link.tenant) continue;
    const sql::Table& table = graph::find_table(catalog, link.from, link.place);
    const sql::Column* tenant = graph::tenant_column_of(table, config, catalog);
    const std::string fix =
        fmt::format("add `tenant: {}` to the link from {}",
                    tenant != nullptr ? column_text(*tenant) : "COLUMN", table.label);
    if (any_has_tenant) {
      context.findings.error(
          "tenant",
          fmt::format("the link from {} to entity {} has no tenant while another has, so this "
                      "service refuses every deletion that is identified by its tenant",
                      table.label, entity.name()),
          fix);
    } else if (tenant != nullptr) {
      context.findings.warn(
          "tenant",
          fmt::format(
              "{} has the column {}, but its link to entity {} matches the ID in every tenant",
              table.label, tenant->name, entity.name()),
          "if tenants share IDs, or the owner's entity has a `tenant`, " + fix);
    }
  }
}

}  // namespace

void check_tenants(const CheckContext& context) {
  for (const graph::Entity& entity : context.schema.entities()) {
    if (entity.tenant != nullptr) continue;
    if (entity.key.table().is_remote) check_remote_links(context, entity);
    const sql::Column* tenant = graph::tenant_column_of(entity.key.table(), context.database.config,
                                                        context.database.catalog);
    if (tenant == nullptr || graph::is_unique(entity.key)) continue;
    context.findings.warn(
        "tenant",
        fmt::format("{} is not unique and its table has the column {}, so tenants may share IDs",
                    graph::describe(entity.key), tenant->name),
        fmt::format("add `tenant: {}` to entity {}", column_text(*tenant), entity.name()));
  }
}

}  // namespace sexton::discovery
