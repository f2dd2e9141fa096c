#pragma once

#include <optional>

#include "erasure/service.h"
#include "state/dead_letters.h"

// What an operator does with dead letters. Both are audited, and throw a refusal for an unknown id
// before they change anything.
namespace sexton::stream {

struct Replayed {
  std::int64_t taken = 0;
  state::DeadLetters still_dead;  // with their causes now, and no payloads
};

// Hears them again, under today's config. No ids means all.
Replayed replay(erasure::Service& service, state::Ids ids, const state::Intent& intent);

void discard(erasure::Site& site, const state::Ids& ids, const state::Intent& intent);

}  // namespace sexton::stream
