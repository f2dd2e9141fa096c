#pragma once

#include <string>
#include <vector>

#include "protocol/events.h"
#include "protocol/hold_events.h"
#include "store/tombstones.h"

namespace sexton::store {

// The service and installation that events are sent from.
struct EventSender {
  std::string service;
  std::string installation;
};

// Queues events in the transaction whose work they report.
class Outbox {
 public:
  Outbox(sql::Transaction& tx, const Store& store, EventSender sender, Instant now);

  // Adds an event, and gives it an id, a time and recipients unless it has them.
  void add(protocol::Event event);
  void add_hold_event(protocol::HoldEvent event);

  // Writes what was added, with a row for each batch of events.
  void save();

 private:
  sql::Transaction& tx_;
  const Store& store_;
  EventSender sender_;
  Instant now_;
  std::vector<protocol::Event> unsaved_;
  std::vector<protocol::HoldEvent> unsaved_hold_events_;
};

// The event that publishes an owner's command on a deletion. Only EntityDeleted has its id already.
protocol::Event command_event(const Tombstone& tombstone, OwnerCommand command);

// The event that sends a received deletion's latest reply to its owner.
protocol::Event reply_event(const Tombstone& tombstone, std::string refusal);

// The event that says why this service's reply is late or, with no cause, that it no longer is.
protocol::Event delay_event(const Tombstone& tombstone, std::int64_t number, std::string cause);

// A row of sexton_outbox. It is deleted when the stream has acknowledged it.
struct UnsentEvent {
  std::int64_t id = 0;
  std::string entity_type;
  std::string entity_id;
  std::string payload;
  std::int64_t send_count = 0;
  std::optional<Instant> next_retry_time;
};

// How long the event at the head of the outbox has waited, and why.
struct OutboxHead {
  Instant created_at;
  std::int64_t send_count = 0;
  std::string last_error;
};

// The oldest unsent events.
std::vector<UnsentEvent> read_unsent_events(sql::Transaction& tx, const Store& store,
                                            std::size_t limit);

// Returns nothing if every event has been sent.
std::optional<OutboxHead> read_outbox_head(sql::Transaction& tx, const Store& store);

std::int64_t count_unsent_events(sql::Transaction& tx, const Store& store);

void record_sent(sql::Transaction& tx, const Store& store, const Ids& ids);

void record_send_failure(sql::Transaction& tx, const Store& store, const Ids& ids,
                         const std::string& error, Instant next_retry_time);

}  // namespace sexton::store
