#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erasure/run.h"
#include "store/dead_letters.h"

namespace sexton::sync {

// An event from the stream, parsed and checked as far as is possible without the database.
struct InboundEvent {
  store::DeadLetter raw;  // with a cause, if it cannot be used; no payload, if it came in a batch
  std::optional<protocol::Event> event;

  // Takes the event out, and keeps it as a dead letter.
  void reject(std::string cause);
};

// Returns the events of one message that concern this service.
std::vector<InboundEvent> parse_events(const erasure::Run& run, store::DeadLetter raw);

struct HandledEvents {
  std::int64_t deletions = 0;  // how many deletions are new
  store::DeadLetters dead;     // saved already
  bool is_over_cap = false;    // see erasure::pause_if_over_limit
};

// Applies events to the database, and saves the audit log. Events may arrive in any order and any
// number of times.
HandledEvents handle_events(erasure::Run& run, sql::Transaction& tx, store::AuditLog& log,
                            std::span<const InboundEvent> inbound_events);

}  // namespace sexton::sync
