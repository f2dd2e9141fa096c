#pragma once

#include "erasure/run.h"
#include "store/delivery_backlog.h"

namespace sexton::sync {

// Sends EntityDeleteDelayed to the owner of each of these deletions whose cause of delay has
// changed or ended: a failing target, a purge that cannot go on, or a delay of this service's own
// subscribers. Call it in a review's transaction, with the deletions as reviewed.
void report_delays(const erasure::Run& run, sql::Transaction& tx, store::Transitions& transitions,
                   const store::Tombstones& tombstones,
                   const std::map<std::int64_t, store::Backlogs>& undelivered);

}  // namespace sexton::sync
