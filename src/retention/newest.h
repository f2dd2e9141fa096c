#pragma once

#include <vector>

#include "retention/policy.h"

namespace sexton::retention {

// Sets `kept` for each of `keys` whose row is among the policy's `keep_newest` in its group. NULL
// is a group like any other. Of equal times, the higher key is the newer.
void mark_newest(sql::Transaction& tx, const Policy& policy, const sql::Columns& identity,
                 const sql::Rows& keys, std::vector<bool>& kept);

// The index that finds a group's newest rows without reading the rest.
graph::End newest_index(const Policy& policy);

}  // namespace sexton::retention
