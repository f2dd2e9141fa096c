#pragma once

#include <functional>

#include "erasure/run.h"

// How an erasure run sends its deliveries, and waits for them. In a running agent, each of these
// only wakes the targets' threads, and waits for nothing.
namespace sexton::erasure {

// Sends to the targets that these deletions wait for, and does not wait for a slow one.
void start_deliveries(Run& run, const store::Tombstones& tombstones);

// Sends deliveries until these deletions have none queued, or only ones that have failed. Waits
// until `deadline` for those that another run is sending. Returns the deletions that still have
// some, by rising id, and reports them as waiting.
store::Ids await_deliveries(Run& run, const store::Tombstones& tombstones, Duration deadline);

// Sends every delivery that is due, and reports the targets that fail.
void deliver(Run& run);

// Calls `steps`, in which the two functions above wait for no target, so that all the work that
// needs none is done first. If either would have waited, it then calls `steps` again, and they do.
void wait_for_targets_last(Run& run, const std::function<void()>& steps);

}  // namespace sexton::erasure
