#include "erasure/install/guards_off.h"

#include <fmt/core.h>

#include "erasure/install/desired_schema.h"
#include "erasure/install/schema_change.h"
#include "store/guard_state.h"
#include "store/root_guards.h"

namespace sexton::erasure {

// The state changes first, so that no run trusts the guards and no agent mends them.
std::vector<std::string> turn_guards_off(Database& database, const store::Intent& intent) {
  database.expect_installed();
  const store::Store& store = database.store;
  const sql::TriggerDialect& dialect = store.trigger_dialect();
  std::vector<sql::InstalledTrigger> triggers;
  store::Objects objects;
  database.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    triggers = dialect.triggers(tx, store.home());
    objects = store::read_objects(tx, store);
    const store::Control control = store::read_control(tx, store);
    if (store::guards_are_off(control)) return;
    store::write_guards_off(tx, store, control);
    log.add({.action = "guards off", .operator_id = intent.operator_id, .reason = intent.reason});
    log.save();
  });
  std::vector<std::string> warnings;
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
