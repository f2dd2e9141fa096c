#pragma once

#include "erasure/run.h"

namespace sexton::sync {

// Deletes sent outbox rows that are an hour old, and the notices and answers that have outlived
// both the TTL and their deletion's tombstone.
void delete_expired(erasure::Run& run);

}  // namespace sexton::sync
