#pragma once

#include "erasure/run.h"

namespace sexton::sync {

// Passes holds on to the entities in their trees that other services refer to, and queues the
// events of all holds that have changed. It also answers the requests for standing holds. Returns
// whether there was anything to do.
bool publish_holds(erasure::Run& run);

// Publishes the holds that only sexton_hold has, and passes every standing hold on to the entities
// that its tree has gained. The run must have read the stream to its end. Returns whether any hold
// stands.
bool refresh_holds(erasure::Run& run);

}  // namespace sexton::sync
