#pragma once

#include "erasure/site.h"
#include "signals/signal.h"

namespace sexton::signals {

// For each policy of the config: how long its oldest expired row has been due, unless `keep_newest`
// has a say in that, and how long ago the agent last finished it, if it has `every`.
Signals read_policies(erasure::Site& site, Instant now);

}  // namespace sexton::signals
