#pragma once

#include "erasure/run.h"

namespace sexton::sync {

// Works out, for each deletion whose review is due, which events to publish and whether its purge
// may start. With `refusals_too`, it also reviews blocked deletions. It does nothing unless the
// consumer has caught up. Returns how many due deletions it reviewed.
std::int64_t review(erasure::Run& run, bool refusals_too);

}  // namespace sexton::sync
