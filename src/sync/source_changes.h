#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "erasure/run.h"
#include "sync/source_messages.h"

namespace sexton::sync {

struct HandledMessages {
  std::size_t count = 0;   // how many of the first messages were handled
  bool is_locked = false;  // the next is about a row that another transaction has locked
  std::map<sources::Outcome, std::int64_t> outcomes;
  std::int64_t deletions = 0;  // how many are new
  std::int64_t restores = 0;   // for erasure::finish_restores
  store::DeadLetters dead;     // saved already
  bool is_over_cap = false;    // see erasure::pause_if_over_limit
};

// Starts and undoes the deletions that a topic's messages call for. Messages may be repeated any
// number of times. It stops after a message that undoes a deletion, if a later one is about the
// same entity, since the restore must finish first.
HandledMessages handle_messages(erasure::Run& run, sql::Transaction& tx, const SourceRules& rules,
                                std::span<const SourceMessage> messages);

}  // namespace sexton::sync
