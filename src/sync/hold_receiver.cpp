#include "sync/hold_receiver.h"

#include <fmt/format.h>

#include <algorithm>

#include "erasure/at_request.h"
#include "erasure/hold_sharing.h"
#include "erasure/named_entities.h"
#include "store/hold_requests.h"

namespace sexton::sync {
namespace {

using protocol::HoldEvent;
using store::SharedHold;
using store::SharedHolds;

// The installed config does not have the owners of every entity, so the run's own is asked.
std::string fault_in_origin(const config::Config& config, const HoldEvent& event) {
  const auto entity = std::ranges::find(config.entities, event.entity_type, &config::Entity::name);
  if (entity == config.entities.end() || entity->owners.empty() ||
      std::ranges::count(entity->owners, event.service) > 0)
    return {};
  return fmt::format("it is from \"{}\", and entity {} belongs to {}", event.service, entity->name,
                     fmt::join(entity->owners, ", "));
}

// A service that reads a hold of its own that it lacks was restored from a backup. It publishes the
// hold again, since it has lost the confirmations too.
SharedHold hold_from(const HoldEvent& event, bool is_own) {
  const bool is_released = event.kind == HoldEvent::Kind::released;
  return {.hold_id = event.hold_id,
          .origin = is_own ? "" : event.service,
          .entity_type = event.entity_type,
          .entity_id = event.entity_id,
          .root = event.root,
          .is_local = event.is_local,
          .operator_id = event.operator_id,
          .reason = event.reason,
          .placed_at = event.placed_at,
          .changed_at = event.occurred_at,
          .is_released = is_released,
          .is_unsent = !is_released,
          .is_unwalked = true};
}

void merge(SharedHold& known, const SharedHold& told, bool confirms_again) {
  if (known.is_released) return;
  if (told.is_released) {
    known.is_released = known.is_unwalked = true;
    known.is_unsent = false;
  } else if (confirms_again && !known.origin.empty()) {
    known.is_unsent |= told.is_unsent;
  }
  if (!told.is_released && (told.reason == known.reason || told.changed_at <= known.changed_at))
    return;
  known.operator_id = told.operator_id;
  known.reason = told.reason;
  known.changed_at = told.changed_at;
}

}  // namespace

bool lacks_tenant(const graph::Entity& entity, const std::string& id) {
  return entity.has_tenant_in_key() && !split_id(id).tenant;
}

HoldReceiver::HoldReceiver(erasure::Database& database, const std::vector<graph::Entity>& entities,
                           std::span<store::DeadLetter> messages)
    : database_(database), entities_(entities) {
  for (store::DeadLetter& message : messages) {
    if (!message.cause.empty()) continue;
    try {
      if (const auto event = protocol::decode_hold_event(message.payload)) sort(*event, message);
    } catch (const protocol::Malformed& malformed) {
      message.cause = malformed.what();
    }
  }
}

// Own events are recognised by the service's name, so a database that adopts the name takes over
// its holds. Shards do not act on each other's holds.
void HoldReceiver::sort(const HoldEvent& event, store::DeadLetter& message) {
  using Kind = HoldEvent::Kind;
  if (!message.sender.empty() && event.service != message.sender) {
    message.cause = fmt::format("it is in the topic of \"{}\", and its sourceService is another",
                                message.sender);
    return;
  }
  const bool is_own = event.service == database_.config.service;
  if (event.kind == Kind::passed_on && !is_own) replies_.push_back(event);
  if (event.kind == Kind::confirmed && !is_own && !event.waiting_for.empty()) {
    HoldEvent& report = replies_.emplace_back(event);
    report.kind = Kind::passed_on;
    report.entity_type.clear();
    report.entity_id.clear();
  }
  const auto entity = std::ranges::find(entities_, event.entity_type, &graph::Entity::name);
  if (entity == entities_.end()) return;
  if (event.kind == Kind::held || event.kind == Kind::released) {
    if (!is_own && (entity->is_owned() || event.is_local)) return;
    if (!is_own) message.cause = fault_in_origin(database_.config, event);
    if (!message.cause.empty()) return;
    SharedHold& hold = holds_.emplace_back(hold_from(event, is_own));
    if (hold.is_released || !lacks_tenant(*entity, hold.entity_id)) return;
    hold.is_unsent = false;
    message.cause =
        fmt::format("it has no tenantId, and each {} here has a tenant", entity->name());
  } else if (!is_own && entity->is_owned() == (event.kind != Kind::resent)) {
    (event.kind == Kind::confirmed ? replies_ : requests_).push_back(event);
  }
}

SharedHolds HoldReceiver::find_changes(sql::Transaction& tx, bool confirms_again) const {
  store::Names ids;
  for (const SharedHold& hold : holds_) ids.push_back(hold.id());
  const std::map<std::string, SharedHold> before =
      store::shared_holds_by_id(tx, database_.store, ids);
  std::map<std::string, SharedHold> after = before;
  for (std::size_t i = 0; i < holds_.size(); ++i) {
    const auto [known, is_new] = after.try_emplace(ids[i], holds_[i]);
    if (!is_new) merge(known->second, holds_[i], confirms_again);
  }
  SharedHolds changed;
  for (auto& [id, hold] : after) {
    if (!before.contains(id) || before.at(id) != hold) changed.push_back(std::move(hold));
  }
  return changed;
}

void HoldReceiver::find_row_keys(sql::Transaction& tx, SharedHolds& holds) const {
  for (const graph::Entity& entity : entities_) {
    std::vector<SharedHold*> wanted;
    store::Names ids;
    for (SharedHold& hold : holds) {
      if (hold.entity_type != entity.name() || !hold.row_key.empty() || hold.is_passed_on() ||
          erasure::is_foreign_id(entity, hold.entity_id) ||
          erasure::fault_in(entity, hold.entity_id))
        continue;
      wanted.push_back(&hold);
      ids.push_back(hold.entity_id);
    }
    const std::vector<erasure::NamedEntity> named = erasure::look_up(tx, nullptr, entity, ids);
    for (std::size_t i = 0; i < named.size(); ++i) wanted[i]->row_key = named[i].row_key;
  }
}

bool HoldReceiver::has_new_hold() {
  SharedHolds changed;
  if (!holds_.empty())
    database_.read([&](sql::Transaction& tx) { changed = find_changes(tx, false); });
  return !std::ranges::all_of(changed, &SharedHold::is_released);
}

void HoldReceiver::apply_holds() {
  apply(false);
}

void HoldReceiver::apply(bool confirms_again) {
  if (holds_.empty()) return;
  SharedHolds changed;
  database_.read([&](sql::Transaction& tx) { changed = find_changes(tx, confirms_again); });
  if (changed.empty()) return;
  database_.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database_.audit_log(tx);
    changed = find_changes(tx, confirms_again);
    store::Names ids;
    for (const SharedHold& hold : changed) ids.push_back(hold.id());
    const auto before = store::shared_holds_by_id(tx, database_.store, ids);
    find_row_keys(tx, changed);
    store::save_shared_holds(tx, database_.store, changed);
    store::update_protection(tx, database_.store, changed, log.now());
    if (std::ranges::any_of(changed, &SharedHold::is_released))
      erasure::retry_at_request(tx, database_);
    for (const SharedHold& hold : changed) {
      if (hold.is_passed_on() || before.contains(hold.id()) != hold.is_released) continue;
      log.add({hold.is_released ? "released" : "held", hold.entity_type, hold.entity_id,
               hold.hold_id, hold.operator_id, hold.reason,
               hold.origin.empty() ? "again, from the stream" : "by service " + hold.origin});
    }
    log.save();
  });
}

void HoldReceiver::apply_all() {
  apply(true);
  if (replies_.empty() && requests_.empty()) return;
  database_.write([&](sql::Transaction& tx) {
    const Instant now = database_.audit_log(tx).now();
    store::Outbox outbox = database_.outbox(tx, now);
    erasure::report_passed_on(tx, database_, outbox,
                              store::save_hold_replies(tx, database_.store, replies_), now);
    outbox.save();
    save_requests(tx);
  });
}

void HoldReceiver::save_requests(sql::Transaction& tx) const {
  const store::Store& store = database_.store;
  std::set<std::string> requested;
  for (const HoldEvent& event : requests_) {
    if (event.kind == HoldEvent::Kind::requested) {
      store::save_hold_request(tx, store, {event.service, event.entity_type, event.id});
      if (requested.insert(event.entity_type).second)
        store::resend_holds(tx, store, event.entity_type);
      continue;
    }
    for (store::HoldRequest& own : store::read_hold_requests(tx, store)) {
      if (!own.origin.empty() || own.event_id != event.hold_id ||
          std::ranges::count(own.answered_by, event.service) > 0)
        continue;
      own.answered_by.push_back(event.service);
      store::save_hold_request(tx, store, own);
    }
  }
}

}  // namespace sexton::sync
