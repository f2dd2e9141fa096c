#pragma once

#include "erasure/run.h"

namespace sexton::erasure {

// Moves deletions whose rows have been deleted to `purged`. A writer can pass a guard and commit
// after the deletes, so this waits for the transactions that were open, deletes the late rows that
// they added, and repeats if there were any. Every target must also have its deliveries. A deletion
// that is still waiting after `patience` is reported, and left to the next run.
void finish_purges(Run& run, const store::Ids& deletions, Duration patience);

// Moves tombstones that are past their TTL to the history and deletes their claims, and deletes
// rejected requests of the same age. A tombstone stays while a service has yet to answer for it.
void expire_tombstones(Run& run);

}  // namespace sexton::erasure
