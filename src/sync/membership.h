#pragma once

#include <string>

#include "erasure/run.h"

// Which services take part, and for which entities.
namespace sexton::sync {

// Owners that were installed later, or restored from a backup, learn of a subscriber within this
// time.
inline constexpr Duration announce_every = std::chrono::hours(6);

// Queues an announcement of this service's entities, if they have changed or the last one is old.
void announce(erasure::Run& run);

// If the membership has changed, has every hold and open deletion published again.
void restate(erasure::Run& run);

// Stops waiting for a subscriber, until it announces itself again. Throws a refusal for one that
// is not known, or that the config requires.
void retire(erasure::Run& run, const std::string& name, const protocol::Intent& intent);

// Makes the next run publish every open deletion again.
void ask_to_restate(erasure::Run& run, const protocol::Intent& intent);

// Makes the next run read the stream and the sources from their earliest events.
void rewind(erasure::Run& run, const protocol::Intent& intent);

}  // namespace sexton::sync
