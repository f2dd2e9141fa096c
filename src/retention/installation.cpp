#include "retention/installation.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/snapshot.h"
#include "graph/names.h"
#include "graph/remote.h"
#include "state/control.h"

namespace sexton::retention {

std::unique_ptr<Installation> Installation::find(sql::Connection& db, const config::Config& config,
                                                 sql::Catalog& catalog, const graph::Graph& graph,
                                                 std::optional<std::int64_t> lease) {
  state::Names schemas;
  for (const config::Policy& policy : config.retention) {
    schemas.push_back(graph::find_table(catalog, policy.table, policy.place).schema);
  }
  std::optional<state::Store> store = state::find_store(catalog, db.dialect(), schemas);
  if (!store) return nullptr;
  auto found = std::make_unique<Installation>(std::move(*store));
  state::Control control;
  bool has_holds = false;
  try {
    sql::Transaction tx(db, {.read_only = true});
    control = state::read_usable_control(tx, found->store);
    has_holds = state::has_holds(tx, found->store);
    state::read_lease(tx, found->store);
  } catch (const sql::Failure& failure) {
    if (failure.cause() != sql::Cause::denied) throw;
    throw Error(ErrorKind::usage, fmt::format("cannot look for legal holds: {}", failure.what()),
                "grant this role SELECT on sexton_control, sexton_hold, sexton_lease, "
                "sexton_tombstone and sexton_sweep");
  }
  found->gate.emplace(found->store, cascade::Gate::Terms{control.generation, has_holds, lease});
  found->books.emplace(found->store, config::hash_of(config), config.tombstone_ttl);
  found->id = control.installation;
  found->installed = config::from_snapshot(control.graph);
  if (!has_holds) return found;

  graph::add_remote_tables(found->installed, catalog);
  graph::Graph both = graph::build(found->installed, catalog, db.dialect());
  for (const graph::Link& link : graph.links) {
    const auto is_same = [&](const graph::Link& other) {
      return link.from.relation == other.from.relation && link.to.relation == other.to.relation &&
             link.from.columns == other.from.columns && link.to.columns == other.to.columns &&
             link.action == other.action && link.collect == other.collect &&
             link.when.show('"') == other.when.show('"');
    };
    if (std::ranges::none_of(both.links, is_same)) both.links.push_back(link);
  }
  found->shield.emplace(found->store, std::move(both),
                        graph::entities_of(found->installed, catalog), config.batch.max_tree);
  return found;
}

void Installation::plan_announcements(const sql::Catalog& catalog, cascade::Plan& plan) {
  if (!installed.stream) return;
  announcer.emplace(store, state::Voice{installed.service, id}, books->config_hash,
                    graph::entities_of(installed, catalog), plan);
  if (announcer->is_needed()) books->announcer = &*announcer;
}

}  // namespace sexton::retention
