#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erasure/run.h"
#include "store/dead_letters.h"

namespace sexton::sync {

// A message from the stream, parsed and checked as far as is possible without the database.
struct InboundEvent {
  store::DeadLetter raw;                 // with a cause, if it cannot be used
  std::optional<protocol::Event> event;  // also empty if it does not concern this service
};

InboundEvent parse_event(const erasure::Run& run, store::DeadLetter raw);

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
