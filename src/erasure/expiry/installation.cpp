#include "erasure/expiry/installation.h"

#include <fmt/core.h>

#include "cascade/installation.h"
#include "config/snapshot.h"

namespace sexton::erasure {

std::unique_ptr<Installation> Installation::open(sql::Connection& db, const config::Config& config,
                                                 const sql::Catalog& catalog,
                                                 const std::optional<store::Store>& store) {
  if (!store) return nullptr;
  auto found = std::make_unique<Installation>(*store);
  cascade::Installed last = cascade::read_installed(db, catalog, *store);
  found->purge_state.emplace(found->store, config::hash_of(config), config.tombstone_ttl,
                             config.guards);
  found->id = last.control.installation;
  found->installed = std::move(last.config);
  return found;
}

void Installation::plan_announcements(const sql::Catalog& catalog, cascade::PlanBuilder& builder) {
  if (!installed.stream) return;
  const std::vector<graph::Entity> entities = graph::entities_of(installed, catalog);
  publisher.emplace(store, store::EventSender{installed.service, id}, purge_state->config_hash,
                    entities, builder);
  if (!publisher->is_needed()) return;
  purge_state->publisher = &*publisher;
  // Claims name a table as the installing role did, and no guard would find any others.
  for (const graph::Entity& entity : entities) {
    const sql::Table& table = entity.key.table();
    if (table.is_remote || (table.label == table.name) == (table.schema == store.home())) continue;
    throw Error(
        ErrorKind::usage,
        fmt::format("other services must be notified of deleted entities, but this role's default "
                    "schema is not {}, where Sexton is installed",
                    store.home()),
        "put that schema first on its search path");
  }
}

}  // namespace sexton::erasure
