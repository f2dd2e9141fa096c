#pragma once

#include <vector>

#include "protocol/hold_events.h"
#include "store/outbox.h"

namespace sexton::store {

// Queues events about holds in sexton_outbox. They are never packed into batches.
class HoldOutbox {
 public:
  HoldOutbox(sql::Transaction& tx, const Store& store, EventSender sender, Instant now);

  // Gives the event an id unless it has one.
  void add_hold_event(protocol::HoldEvent event);

  // Writes what was added.
  void save();

 private:
  sql::Transaction& tx_;
  const Store& store_;
  EventSender sender_;
  Instant now_;
  std::vector<protocol::HoldEvent> unsaved_;
};

}  // namespace sexton::store
