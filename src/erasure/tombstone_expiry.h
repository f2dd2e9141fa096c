#pragma once

#include "erasure/run.h"

namespace sexton::erasure {

// Takes note of the purged entities whose ID a new row has taken, which tells other services.
void note_reused_ids(Run& run);

// Deletes the claims of the tombstones that are past their TTL, which moves those to the history,
// and deletes old rejected requests.
void expire_tombstones(Run& run);

}  // namespace sexton::erasure
