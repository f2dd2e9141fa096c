#include "erasure/holds.h"

#include <fmt/format.h>

#include <algorithm>

#include <set>
#include "base/ids.h"
#include "cascade/installation.h"
#include "cascade/plan/statements.h"
#include "config/value.h"
#include "erasure/at_request.h"
#include "erasure/entity_version.h"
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

std::string list_of(const store::SharedHolds& holds) {
  std::vector<std::string> lines;
  for (const store::SharedHold& hold : holds) {
    lines.push_back(fmt::format("{} by {}: {}", short_id(hold), hold.operator_id,
                                hold.reason.empty() ? "no reason given" : hold.reason));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

// Returns several only where one hold has come by way of several services.
store::SharedHolds choose(const NamedEntity& named, const store::SharedHolds& holds,
                          const std::string& id_or_case) {
  if (holds.empty()) {
    throw Error(ErrorKind::refused, "there is no hold on " + named.name(),
                "`sexton hold list` shows them");
  }
  store::SharedHolds chosen = holds;
  std::erase_if(chosen, [&](const store::SharedHold& hold) {
    return !id_or_case.empty() && id_or_case != hold.hold_id && id_or_case != short_id(hold) &&
           id_or_case != hold.reason;
  });
  if (std::ranges::any_of(chosen, &store::SharedHold::is_placed_here))
    std::erase_if(chosen, [](const store::SharedHold& hold) { return !hold.is_placed_here(); });
  if (chosen.empty()) {
    throw Error(ErrorKind::refused,
                fmt::format("{} has no hold {}", named.name(), config::quote_input(id_or_case)),
                "it has these:\n" + list_of(holds));
  }
  if (std::ranges::count(chosen, chosen.front().hold_id, &store::SharedHold::hold_id) <
      std::ssize(chosen)) {
    throw Error(ErrorKind::refused,
                fmt::format("{} has {} holds, and none was released", named.name(), chosen.size()),
                "choose one with --hold, by its ID or its reason:\n" + list_of(chosen));
  }
  return chosen;
}

// Removes the holds of other services that are still there to release them.
void keep_releasable(sql::Transaction& tx, const store::Store& store, const NamedEntity& named,
                     store::SharedHolds& holds) {
  const std::string origin = holds.front().origin;
  if (origin.empty()) return;
  const store::Subscribers known = store::read_subscribers(tx, store);
  const store::Names owners = store::owners_of(tx, store, named.entity->name());
  std::erase_if(holds, [&](const store::SharedHold& hold) {
    return !known.contains(hold.origin) || std::ranges::count(owners, hold.origin) > 0;
  });
  if (!holds.empty()) return;
  throw Error(ErrorKind::refused,
              fmt::format("the hold on {} is from service {}", named.name(), origin),
              fmt::format("release it in {}; if that service is gone for good, run `sexton stream "
                          "retire {}` here first",
                          origin, origin));
}

void expect_holdable(const NamedEntity& named) {
  const bool is_unfinished =
      named.is_requested || (named.own && named.own->status != store::Status::purged);
  const bool is_elsewhere = named.entity->key.table().is_remote && !named.is_known();
  if (named.exists || is_unfinished || is_elsewhere) return;
  throw Error(ErrorKind::refused,
              named.is_known() ? named.name() + " is purged" : "there is no " + named.name(),
              "no hold was placed");
}

// The events are queued at once, so that `uninstall` waits for them.
void save_and_queue(sql::Transaction& tx, const Database& database, const config::Config& installed,
                    store::SharedHolds holds, Instant now) {
  store::Names ids;
  for (store::SharedHold& hold : holds) {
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

store::SharedHolds holds_on(sql::Transaction& tx, const store::Store& store,
                            const std::string& entity_type, const std::string& row_key) {
  store::SharedHolds holds = store::standing_holds_on(tx, store, entity_type, {row_key});
  if (std::ranges::any_of(holds, &store::SharedHold::is_placed_here)) return holds;
  for (const store::Hold& hold : store::holds_on(tx, store, entity_type, {row_key})) {
    if (hold.origin.empty()) holds.push_back(as_shared(hold));
  }
  return holds;
}

std::string holds_version(const std::string& of_entity, const store::SharedHolds& holds) {
  std::set<std::string> ids;
  for (const store::SharedHold& hold : holds) ids.insert(hold.id());
  return version_of(fmt::format("{} {}", of_entity, fmt::join(ids, " ")));
}

std::string short_id(const store::SharedHold& hold) {
  constexpr std::size_t short_id_length = 8;
  return hold.hold_id.substr(0, short_id_length);
}

store::SharedHold add_hold(Database& database, const std::string& entity, const std::string& id,
                           const store::Intent& intent, const SeenVersion& seen) {
  const Installed installed(database);
  store::SharedHold placed;
  database.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    NamedEntity named = installed.look_up(tx, entity, id);
    named.exists = named.exists && lock_row(tx, named);
    expect_holdable(named);
    if (seen.is_given()) seen.expect(entity_version(tx, database, {&named, 1}), named.name());
    const store::Hold hold{entity,        named.row_key, named.id, intent.operator_id,
                           intent.reason, log.now()};
    const auto is_same = [&](const store::SharedHold& each) {
      return each.operator_id == intent.operator_id && each.reason == intent.reason;
    };
    // An earlier hold that only sexton_hold has is saved too, or this one would replace it.
    store::SharedHolds holds = holds_on(tx, database.store, entity, named.row_key);
    std::erase_if(holds, [&](const store::SharedHold& each) {
      return !each.is_placed_here() || (!each.hold_id.empty() && !is_same(each));
    });
    if (std::ranges::none_of(holds, is_same)) holds.push_back(as_shared(hold));
    for (store::SharedHold& each : holds) {
      if (!each.hold_id.empty()) continue;
      // A subscriber may need the tenant, even if it is only a label here.
      if (named.entity->tenant == nullptr)
        each.entity_id = qualify(split_id(id).tenant.value_or(""), named.id);
      each.hold_id = random_uuid();
      each.is_local = !named.entity->is_owned();
    }
    placed = holds.back();
    store::save_holds(tx, database.store, {hold});
    save_and_queue(tx, database, installed.config(), std::move(holds), log.now());
    log.add({"held",
             entity,
             named.id,
             {},
             intent.operator_id,
             intent.reason,
             "hold " + short_id(placed)});
    log.save();
  });
  return placed;
}

store::SharedHold release_hold(Database& database, const std::string& entity, const std::string& id,
                               const store::Intent& intent, const HoldChoice& choice) {
  const Installed installed(database);
  const store::Store& store = database.store;
  store::SharedHold released;
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    const NamedEntity named = installed.look_up(tx, entity, id);
    const store::SharedHolds holds = holds_on(tx, store, entity, named.row_key);
    // The work runs again if the answer to its commit is lost.
    if (released.is_released &&
        std::ranges::count(holds, released.id(), &store::SharedHold::id) == 0)
      return;
    if (choice.seen.is_given()) {
      choice.seen.expect(holds_version(entity_version(tx, database, {&named, 1}), holds),
                         named.name() + ", or a hold on it,");
    }
    store::SharedHolds chosen = choose(named, holds, choice.id_or_case);
    if (installed.config().stream) keep_releasable(tx, store, named, chosen);
    released = chosen.front();
    released.is_released = true;
    for (store::SharedHold& each : chosen) {
      each.is_released = true;
      each.operator_id = intent.operator_id;
      each.reason = intent.reason;
    }
    if (released.hold_id.empty()) {
      store::update_protection(tx, store, chosen, log.now());
    } else {
      save_and_queue(tx, database, installed.config(), std::move(chosen), log.now());
    }
    retry_at_request(tx, database);
    log.add({"released",
             entity,
             named.id,
             {},
             intent.operator_id,
             intent.reason,
             "hold " + list_of({released})});
    log.save();
  });
  return released;
}

}  // namespace sexton::erasure
