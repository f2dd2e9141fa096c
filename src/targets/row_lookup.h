#pragma once

#include "targets/binding.h"

namespace sexton::targets {

// Reads up to `limit` rows of the binding's table whose `end` has one of these rows of `texts`,
// which are written as in a delivery. Returns the number of the row of `texts`, and then the
// binding's columns. The columns' own collations decide what is equal.
sql::Rows rows_with(sql::Transaction& tx, const Binding& binding, const graph::End& end,
                    const sql::Rows& texts, std::int64_t limit);

}  // namespace sexton::targets
