#pragma once

#include <optional>

#include "store/store.h"

namespace sexton::store {

// Returns when the first deletion that is still recorded was made.
std::optional<Instant> first_deletion_at(sql::Transaction& tx, const Store& store);

// Deletes every deletion, request, hold, event and audit entry, and ends a pause. What `install`
// recorded stays, and so does the place in the stream. The guards must be bypassed.
void empty_state(sql::Transaction& tx, const Store& store);

}  // namespace sexton::store
