#pragma once

#include <cstdint>
#include <map>

#include "erasure/run.h"

// Erasing a purged entity again is a new deletion, so that every participant takes part as it does
// in any other. It covers what the earlier deletions of that entity covered.
namespace sexton::erasure {

bool may_be_repeat(const store::Tombstone& tombstone);

// For each of these deletions that may be a repeat, the purged deletions that it repeats.
std::map<std::int64_t, store::Tombstones> repeated_deletions(sql::Transaction& tx,
                                                             const store::Store& store,
                                                             const store::Tombstones& tombstones);

// Gives each repeat the claims that those still have on dependents. It then finds late rows deep in
// the tree, and announces the entities in the tree again.
void inherit_claims(Run& run, const store::Tombstones& tombstones);

}  // namespace sexton::erasure
