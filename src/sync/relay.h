#pragma once

#include "erasure/run.h"
#include "sync/name_check.h"
#include "transport/stream.h"

namespace sexton::sync {

// Sends the outbox in batches, and deletes each once the stream has it. A failure is recorded in
// the batch's rows, and thrown. Unless `is_eager`, it waits for their next_retry_time. In an agent,
// it throws Halted if Sexton is paused or the lease is lost.
void relay(erasure::Database& database, transport::Stream& stream, NameCheck& name_check,
           bool is_eager);

// The same, but in a running agent it only wakes the relay's thread, once the name is verified.
void relay(erasure::Run& run, transport::Stream& stream, NameCheck& name_check, bool is_eager);

}  // namespace sexton::sync
