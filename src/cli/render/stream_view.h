#pragma once

#include "app/deletions.h"
#include "cli/context.h"
#include "erasure/operations.h"
#include "sync/status.h"
#include "sync/sync_loop.h"

namespace sexton::cli {

// Shows the part of `sexton status` that is about other services.
void report_status(Context& context, const sync::StreamStatus& status);

}  // namespace sexton::cli
