#pragma once

#include <optional>

#include "base/seen_version.h"
#include "erasure/run.h"
#include "store/dead_letters.h"

// What an operator does with dead letters. Both are audited, and throw a refusal for an unknown id
// before they change anything. `seen` has the version of each.
namespace sexton::sync {

struct Replayed {
  std::int64_t taken = 0;
  store::DeadLetters still_dead;  // with their new causes, and no payloads
};

// Handles these dead letters again, under the current config. With no ids, it takes them all.
Replayed replay(erasure::Run& run, store::Ids ids, const protocol::Intent& intent,
                const SeenVersion& seen = {});

void discard(erasure::Database& database, const store::Ids& ids, const protocol::Intent& intent,
             const SeenVersion& seen = {});

}  // namespace sexton::sync
