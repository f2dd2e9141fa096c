#pragma once

#include <cstdint>

#include "store/store.h"

namespace sexton::store {

// Moves claims to the point that their table or key has become. With `marks_only`, it moves only
// those that have set a mark.
void rename_claims(sql::Transaction& tx, const Store& store, std::int64_t from, std::int64_t to,
                   bool marks_only);

}  // namespace sexton::store
