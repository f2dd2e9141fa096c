#include "erasure/holds.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ids.h"
#include "cascade/installation.h"
#include "cascade/plan/statements.h"
#include "erasure/at_request.h"
#include "erasure/hold_sharing.h"
#include "graph/remote.h"
#include "store/existence_queries.h"
#include "store/subscribers.h"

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

store::SharedHolds own_holds_on(sql::Transaction& tx, const store::Store& store,
                                const NamedEntity& named) {
  store::SharedHolds holds =
      store::standing_holds_on(tx, store, named.entity->name(), {named.row_key});
  std::erase_if(holds, [](const store::SharedHold& hold) { return !hold.is_placed_here(); });
  return holds;
}

store::SharedHolds holds_of_retired(sql::Transaction& tx, const store::Store& store,
                                    const NamedEntity& named, bool has_stream) {
  store::SharedHolds holds =
      store::standing_holds_on(tx, store, named.entity->name(), {named.row_key});
  const store::Subscribers known = store::read_subscribers(tx, store);
  const store::Names owners = store::owners_of(tx, store, named.entity->name());
  const std::string origin = holds.empty() ? "" : holds.front().origin;
  std::erase_if(holds, [&](const store::SharedHold& hold) {
    return has_stream &&
           (!known.contains(hold.origin) || std::ranges::count(owners, hold.origin) > 0);
  });
  if (!holds.empty()) return holds;
  throw Error(ErrorKind::refused,
              fmt::format("the hold on {} is from service {}", named.name(), origin),
              fmt::format("release it in {}; if that service is gone for good, run `sexton stream "
                          "retire {}` here first",
                          origin, origin));
}

// The events are queued at once, so that `uninstall` waits for them.
void save_and_queue(sql::Transaction& tx, const Database& database, const config::Config& installed,
                    store::SharedHolds holds, const store::Intent& intent, Instant now) {
  store::Names ids;
  for (store::SharedHold& hold : holds) {
    hold.operator_id = intent.operator_id;
    hold.reason = intent.reason;
    hold.changed_at = now;
    hold.is_unsent = hold.is_unwalked = true;
    ids.push_back(hold.hold_id);
  }
  store::save_shared_holds(tx, database.store, holds);
  store::update_protection(tx, database.store, holds, now);
  store::release_passed_on(tx, database.store, ids);
  store::Outbox outbox(tx, database.store, {installed.service, database.control.installation}, now);
  for (bool has_more = installed.stream.has_value(); has_more; outbox.save())
    has_more = queue_unsent_holds(tx, database, outbox, now);
}

store::SharedHold as_shared(const store::Hold& hold) {
  return {.entity_type = hold.entity_type,
          .entity_id = hold.entity_id,
          .row_key = hold.row_key,
          .operator_id = hold.operator_id,
          .reason = hold.reason,
          .placed_at = hold.created_at};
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

store::SharedHold add_hold(Database& database, const std::string& entity, const std::string& id,
                           const store::Intent& intent) {
  const Installed installed(database);
  store::SharedHold placed;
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
    const store::Hold hold{entity,        named.row_key, named.id, intent.operator_id,
                           intent.reason, log.now()};
    store::save_holds(tx, database.store, {hold});
    placed = as_shared(hold);
    store::SharedHolds shared = own_holds_on(tx, database.store, named);
    if (shared.empty() && installed.config().stream) {
      shared.push_back(placed);
      // A subscriber may need the tenant, even if it is only a label here.
      if (named.entity->tenant == nullptr)
        shared.front().entity_id = qualify(split_id(id).tenant.value_or(""), named.id);
      shared.front().hold_id = random_uuid();
      shared.front().is_local = !named.entity->is_owned();
    }
    if (!shared.empty()) placed.hold_id = shared.front().hold_id;
    save_and_queue(tx, database, installed.config(), std::move(shared), intent, log.now());
    log.add({"held", entity, named.id, {}, intent.operator_id, intent.reason});
    log.save();
  });
  return placed;
}

store::SharedHold release_hold(Database& database, const std::string& entity, const std::string& id,
                               const store::Intent& intent) {
  const Installed installed(database);
  const store::Store& store = database.store;
  std::optional<store::SharedHold> released;
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    const NamedEntity named = installed.look_up(tx, entity, id);
    const store::Holds holds = store::holds_on(tx, store, entity, {named.row_key});
    // The work runs again if the answer to its commit is lost.
    if (released && (holds.empty() || holds.front().origin != released->origin)) return;
    if (holds.empty()) {
      throw Error(ErrorKind::refused, "there is no hold on " + named.name(),
                  "`sexton hold list` shows them");
    }
    const store::Hold& hold = holds.front();
    store::SharedHolds shared =
        hold.origin.empty()
            ? own_holds_on(tx, store, named)
            : holds_of_retired(tx, store, named, installed.config().stream.has_value());
    released = shared.empty() ? as_shared(hold) : shared.front();
    for (store::SharedHold& each : shared) each.is_released = true;
    // Another service's hold on the entity takes over the row.
    store::SharedHold ended = as_shared(hold);
    ended.is_released = true;
    save_and_queue(tx, database, installed.config(), std::move(shared), intent, log.now());
    store::update_protection(tx, store, {ended}, log.now());
    retry_at_request(tx, database);
    log.add({"released", entity, hold.entity_id, {}, intent.operator_id, intent.reason});
    log.save();
  });
  store::SharedHold hold = released.value_or(store::SharedHold());
  hold.is_released = true;
  return hold;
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
