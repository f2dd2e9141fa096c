#pragma once

#include <cstdint>

#include "store/store.h"

namespace sexton::store {

// Moves claims to the point that their table or key has become.
void rename_claims(sql::Transaction& tx, const Store& store, std::int64_t from, std::int64_t to);

// Takes the undo values from the claims at a point whose mark column was dropped.
sql::Sql forget_marks(const Store& store, std::int64_t point);

}  // namespace sexton::store
