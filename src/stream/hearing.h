#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erasure/service.h"
#include "state/dead_letters.h"

namespace sexton::stream {

// A message, as far as it can be understood without the database.
struct Letter {
  state::DeadLetter raw;              // with a cause, if it cannot be used
  std::optional<state::Event> event;  // nothing, too, if it is no concern of this service
};

Letter open_letter(const erasure::Service& service, state::DeadLetter raw);

struct Heard {
  std::int64_t deletions = 0;  // that are new
  state::DeadLetters dead;     // saved already
  bool is_over_cap = false;    // see erasure::passes_cap
};

// Applies letters to the database, in any order and any number of times. Saves the log.
Heard hear(erasure::Service& service, sql::Transaction& tx, state::AuditLog& log,
           std::span<const Letter> letters);

}  // namespace sexton::stream
