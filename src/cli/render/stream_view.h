#pragma once

#include "app/deletions.h"
#include "cli/context.h"
#include "erasure/operations.h"
#include "sync/status.h"
#include "sync/sync_loop.h"

// How commands follow and show the events exchanged with other services.
namespace sexton::cli {

// Publishes the events of an erasure that has run, and continues its purge if the other services
// agree. With `wait`, it shows their progress until all have marked, or purged, or one refuses.
void sync_erasure(Context& context, erasure::Run& run, sync::SyncLoop& sync_loop,
                  erasure::Erasure& erasure, bool purge, bool wait);

// Shows the part of `sexton status` that is about other services.
void report_status(Context& context, const sync::StreamStatus& status);

}  // namespace sexton::cli
