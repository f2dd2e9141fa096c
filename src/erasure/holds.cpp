#include "erasure/holds.h"

#include <algorithm>

#include "cascade/installation.h"
#include "cascade/plan/statements.h"
#include "graph/remote.h"

namespace sexton::erasure {
namespace {

config::Config config_for_holds(Database& database) {
  database.expect_installed();
  config::Config config =
      cascade::installed_config(database.store, database.control, database.catalog);
  graph::remove_stale_parts(config, database.catalog, *database.db, true);
  graph::add_remote_tables(config, database.catalog);
  return config;
}

// Without the lock, a concurrent update of the key would not see the hold, and the row would escape
// it.
bool lock_row(sql::Transaction& tx, const NamedEntity& named) {
  const graph::End& key = named.entity->key;
  sql::Rows value(key.columns.size());
  value.add_fingerprinted(named.key, value.width());
  const sql::Match match = sql::match_own(key.relation, key.columns, value);
  return !tx.query(
                cascade::statements::select(tx.dialect(), match, key.columns, {}, sql::Lock::wait))
              .empty();
}

}  // namespace

Installed::Installed(Database& database)
    : database_(database),
      config_(config_for_holds(database)),
      entities_(graph::entities_of(config_, database.catalog)) {}

NamedEntity Installed::look_up(sql::Transaction& tx, const std::string& entity,
                               const std::string& id) const {
  NamedEntity named =
      erasure::look_up(tx, &database_.store, entity_named(entities_, entity), {id}).front();
  named.expect_tenant();
  return named;
}

store::Hold add_hold(Database& database, const std::string& entity, const std::string& id,
                     const store::Intent& intent) {
  const Installed installed(database);
  store::Hold hold;
  database.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    NamedEntity named = installed.look_up(tx, entity, id);
    named.exists = named.exists && lock_row(tx, named);
    const bool is_unfinished =
        named.is_requested || (named.own && named.own->status != store::Status::purged);
    const bool is_elsewhere = named.entity->key.table().is_remote && !named.is_known();
    if (!named.exists && !is_unfinished && !is_elsewhere) {
      throw Error(ErrorKind::refused,
                  named.is_known() ? named.name() + " is purged" : "there is no " + named.name(),
                  "no hold was placed");
    }
    hold = {entity, named.row_key, named.id, intent.operator_id, intent.reason, log.now()};
    store::save_holds(tx, database.store, {hold});
    log.add({"held", entity, named.id, {}, intent.operator_id, intent.reason});
    log.save();
  });
  return hold;
}

store::Hold find_hold(Database& database, const std::string& entity, const std::string& id) {
  const Installed installed(database);
  store::Holds holds;
  database.read([&](sql::Transaction& tx) {
    const NamedEntity named = installed.look_up(tx, entity, id);
    holds = store::holds_on(tx, database.store, entity, {named.row_key});
    if (holds.empty()) {
      throw Error(ErrorKind::refused, "there is no hold on " + named.name(),
                  "`sexton hold list` shows them");
    }
  });
  return holds.front();
}

void release_hold(Database& database, const store::Hold& hold, const store::Intent& intent) {
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    if (store::holds_on(tx, database.store, hold.entity_type, {hold.row_key}).empty()) return;
    store::delete_hold(tx, database.store, hold);
    log.add({"released", hold.entity_type, hold.entity_id, {}, intent.operator_id, intent.reason});
    log.save();
  });
}

bool set_paused(Database& database, bool paused, const store::Intent& intent) {
  database.expect_installed();
  bool changed = false;
  database.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    if (store::read_control(tx, database.store).paused_at.has_value() == paused) return;
    store::write_pause(tx, database.store, paused ? std::optional(log.now()) : std::nullopt,
                       intent.operator_id);
    if (!paused) log.end_hour();
    log.add({.action = paused ? "paused" : "resumed",
             .operator_id = intent.operator_id,
             .reason = intent.reason});
    log.save();
    changed = true;
  });
  return changed;
}

}  // namespace sexton::erasure
