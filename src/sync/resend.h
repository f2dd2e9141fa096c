#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "erasure/run.h"

namespace sexton::sync {

// Sends the next few pages of finished deletions to the subscribers that are new, or have missed
// events. An ID that is in use again is sent as reused, and never as deleted. Returns how many
// pages it read.
std::int64_t resend_finished(erasure::Run& run);

// Returns those of these deletions whose entity, of a type that this service owns, has a row.
std::set<std::int64_t> with_ids_in_use(const erasure::Run& run, sql::Transaction& tx,
                                       const store::Tombstones& tombstones);

}  // namespace sexton::sync
