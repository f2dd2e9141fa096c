#include "erasure/install/guards_off.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <iterator>

#include "cascade/fence/lost_holds.h"
#include "cascade/installation.h"
#include "erasure/install/desired_schema.h"
#include "erasure/install/schema_change.h"
#include "erasure/missing_rows.h"
#include "store/guard_state.h"
#include "store/root_guards.h"

namespace sexton::erasure {
namespace {

// Leaves out, with a warning, each entity whose table or key a migration has changed already.
std::vector<graph::Entity> entities_that_fit(const config::Config& installed,
                                             const sql::Catalog& catalog,
                                             std::deque<config::Config>& configs,
                                             std::vector<std::string>& warnings) {
  std::vector<graph::Entity> entities;
  for (const config::Entity& each : installed.entities) {
    config::Config& one = configs.emplace_back(installed);
    one.entities = {each};
    try {
      std::ranges::copy(graph::entities_of(one, catalog), std::back_inserter(entities));
    } catch (const Error&) {
      warnings.push_back(fmt::format(
          "entity {} does not fit the schema, so Sexton cannot tell which of its pending rows are "
          "missing",
          each.name));
    }
  }
  return entities;
}

}  // namespace

// The state changes first, so that no run trusts the guards and no agent mends them.
std::vector<std::string> turn_guards_off(Database& database, const store::Intent& intent) {
  database.expect_installed();
  const store::Store& store = database.store;
  const sql::TriggerDialect& dialect = store.trigger_dialect();
  std::vector<sql::InstalledTrigger> triggers;
  store::Objects objects;
  std::vector<std::string> warnings;
  std::deque<config::Config> configs;  // into which the entities point
  std::vector<graph::Entity> entities;
  if (!database.control.graph.empty()) {
    entities =
        entities_that_fit(cascade::installed_config(store, database.control, database.catalog),
                          database.catalog, configs, warnings);
  }
  database.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    triggers = dialect.triggers(tx, store.home());
    objects = store::read_objects(tx, store);
    const store::Control control = store::read_control(tx, store);
    if (store::guards_are_off(control)) return;
    // From now on, a new row can take the key of a row that is missing.
    cascade::note_unguarded_keys(tx, store, control, entities);
    note_missing_rows(tx, store, entities);
    store::write_guards_off(tx, store, control);
    log.add({.action = "guards off", .operator_id = intent.operator_id, .reason = intent.reason});
    log.save();
  });
  for (const sql::InstalledTrigger& each : triggers) {
    if (store::is_root_guard(each.name)) {
      warnings.push_back(fmt::format(
          "the trigger {} stays on {} until `sexton retain` has finished a large tree there",
          each.name, each.table));
    } else if (!is_on_own_table(each.table)) {
      change_schema(database, dialect.drop_trigger(store.home(), each));
    }
  }
  for (const auto& [object, digest] : objects) {
    const auto view = view_named(object);
    if (!view || view->second == "sexton_deleted") continue;
    const std::string& schema = view->first.empty() ? store.home() : view->first;
    change_schema(database, dialect.lift_live_view(store.home(), schema, view->second));
  }
  return warnings;
}

}  // namespace sexton::erasure
