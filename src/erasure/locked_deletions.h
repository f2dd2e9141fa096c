#pragma once

#include "erasure/run.h"

// Pending deletions that could not be marked or purged because another transaction has locked one
// of their rows. The agent retries them as seldom as blocked ones, so they delay no other deletion.
namespace sexton::erasure {

// Records the lock in their tombstones and in the run's report.
void note_locked(Run& run, const store::Ids& deletions);

}  // namespace sexton::erasure
