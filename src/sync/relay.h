#pragma once

#include "erasure/run.h"
#include "sync/name_check.h"
#include "transport/stream.h"

namespace sexton::sync {

// Sends the outbox in batches, and marks each as sent once the stream has it. A failure is recorded
// in the batch's rows, and thrown. Unless `is_eager`, it waits for their next_retry_time.
void relay(erasure::Run& run, transport::Stream& stream, NameCheck& name_check, bool is_eager);

}  // namespace sexton::sync
