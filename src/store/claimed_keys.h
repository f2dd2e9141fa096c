#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/store.h"

// Tells an orphan scan which missing parents belong to a deletion.
namespace sexton::store {

// A key that a deletion has claimed.
struct ClaimedKey {
  std::string key;
  bool is_purged = false;  // false, too, for a request that has no tombstone yet
};

// Whether any row is claimed by the table and columns that `point` identifies.
bool has_claims_at(sql::Transaction& tx, const Store& store, std::int64_t point);

// One result for each claim on these row keys.
std::vector<ClaimedKey> claimed_row_keys(sql::Transaction& tx, const Store& store,
                                         std::int64_t point, const Names& row_keys);

// One result for each claim on these entities.
std::vector<ClaimedKey> claimed_entity_ids(sql::Transaction& tx, const Store& store,
                                           const std::string& entity_type, const Names& ids);

// Returns the condition that a purge has kept the row with this claim key, and redacted it.
sql::Sql is_claimed_as_redacted(const Store& store, std::int64_t point, const sql::Sql& row_key);

}  // namespace sexton::store
