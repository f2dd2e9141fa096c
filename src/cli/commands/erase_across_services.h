#pragma once

#include "cli/context.h"
#include "erasure/operations.h"
#include "sync/sync_loop.h"

namespace sexton::cli {

// Publishes the events of an erasure that has run, and continues its purge if the other services
// agree. With `wait`, it shows their progress until all have marked, or purged, or one refuses.
void sync_erasure(Context& context, erasure::Run& run, sync::SyncLoop& sync_loop,
                  erasure::Erasure& erasure, bool purge, bool wait);

}  // namespace sexton::cli
