#include "erasure/hold_sharing.h"

#include <algorithm>

#include "store/subscribers.h"

namespace sexton::erasure {
namespace {

using protocol::HoldEvent;

HoldEvent event_about(const store::SharedHold& hold) {
  HoldEvent event{.kind = HoldEvent::Kind::confirmed,
                  .hold_id = hold.hold_id,
                  .entity_type = hold.entity_type,
                  .entity_id = hold.entity_id};
  if (!hold.origin.empty()) return event;
  event.kind = hold.is_released ? HoldEvent::Kind::released : HoldEvent::Kind::held;
  event.root = hold.root;
  event.is_local = hold.is_local;
  event.operator_id = hold.operator_id;
  event.reason = hold.reason;
  event.placed_at = hold.placed_at;
  return event;
}

}  // namespace

store::Audience read_audience(sql::Transaction& tx, const Database& database) {
  return [&entities = database.config.entities,
          subscribers = store::read_subscribers(tx, database.store)](const std::string& type) {
    const auto entity = std::ranges::find(entities, type, &config::Entity::name);
    return store::audience_of(subscribers, type,
                              entity == entities.end() ? store::Names() : entity->require);
  };
}

bool queue_unsent_holds(sql::Transaction& tx, const Database& database, store::Outbox& outbox,
                        Instant now) {
  const store::SharedHolds holds =
      store::read_shared_holds(tx, database.store, store::SharedHoldSet::unsent);
  std::set<std::string> unique_ids;
  for (const store::SharedHold& hold : holds) unique_ids.insert(hold.hold_id);
  const store::Names hold_ids(unique_ids.begin(), unique_ids.end());
  // A confirmation says whom this service still waits for, since it may overtake the report.
  auto reach = store::read_hold_reach(tx, database.store, hold_ids, read_audience(tx, database));
  for (const store::SharedHold& hold : holds) {
    if (!hold.origin.empty() && hold.is_released) continue;
    HoldEvent event = event_about(hold);
    if (event.kind == HoldEvent::Kind::confirmed) {
      const std::set<std::string>& waiting_for = reach[hold.hold_id].waiting_for;
      event.waiting_for = {waiting_for.begin(), waiting_for.end()};
      event.number = now.time_since_epoch() / std::chrono::microseconds(1) - 1;
    }
    outbox.add_hold_event(std::move(event));
  }
  store::set_sent(tx, database.store, holds);
  report_passed_on(tx, database, outbox, hold_ids, now);
  return holds.size() == store::list_size;
}

// Sequence numbers follow the clock, so that they still rise after a backup is restored.
void report_passed_on(sql::Transaction& tx, const Database& database, store::Outbox& outbox,
                      const store::Names& hold_ids, Instant now) {
  if (hold_ids.empty()) return;
  const std::set<std::string> own = store::holds_placed_here(tx, database.store, hold_ids);
  for (const auto& [hold_id, reach] :
       store::read_hold_reach(tx, database.store, hold_ids, read_audience(tx, database))) {
    if (own.contains(hold_id)) continue;
    outbox.add_hold_event({.kind = HoldEvent::Kind::passed_on,
                           .hold_id = hold_id,
                           .confirmed_by = {reach.confirmed_by.begin(), reach.confirmed_by.end()},
                           .waiting_for = {reach.waiting_for.begin(), reach.waiting_for.end()},
                           .number = now.time_since_epoch() / std::chrono::microseconds(1)});
  }
}

}  // namespace sexton::erasure
