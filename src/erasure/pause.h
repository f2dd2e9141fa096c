#pragma once

#include "base/seen_version.h"
#include "erasure/database.h"

namespace sexton::erasure {

// Pauses or resumes Sexton, and returns once that has taken effect in every run. Returns false if
// it was in that state already; a reason is then still recorded. `seen` is a store::Pause's
// version.
bool set_paused(Database& database, bool paused, const store::Intent& intent,
                const SeenVersion& seen = {});

}  // namespace sexton::erasure
