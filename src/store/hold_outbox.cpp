#include "store/hold_outbox.h"

#include <utility>

#include "base/entity_id.h"
#include "base/ids.h"

namespace sexton::store {

HoldOutbox::HoldOutbox(sql::Transaction& tx, const Store& store, EventSender sender, Instant now)
    : tx_(tx), store_(store), sender_(std::move(sender)), now_(now) {}

void HoldOutbox::add_hold_event(protocol::HoldEvent event) {
  if (event.id.empty()) event.id = random_uuid();
  event.occurred_at = now_;
  event.service = sender_.service;
  event.installation = sender_.installation;
  unsaved_.push_back(std::move(event));
}

void HoldOutbox::save() {
  const Names columns{"event_id",   "aggregate_type", "aggregate_id",
                      "event_type", "payload",        "created_at"};
  Values values(columns.size());
  for (const protocol::HoldEvent& event : std::exchange(unsaved_, {})) {
    const bool names_entity = !event.entity_id.empty();
    values << event.id << (names_entity ? event.entity_type : std::string("hold"))
           << (names_entity ? split_id(event.entity_id).id : event.id) << event.type_name()
           << protocol::encode(event) << now_;
  }
  store_.insert(tx_, "outbox", columns, values);
}

}  // namespace sexton::store
