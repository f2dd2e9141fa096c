#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "erasure/run.h"

// Finds deletions whose entity no longer has a row.
namespace sexton::erasure {

// Returns those of `tombstones` whose entity had a row and has lost it. Only reads.
store::Tombstones without_rows(sql::Transaction& tx, const Run& run,
                               const store::Tombstones& tombstones);

// Records on the root claims of pending deletions that their rows are missing. Where the entity has
// `key_changes_unseen`, such a row may be alive under another key.
void note_missing_rows(sql::Transaction& tx, const store::Store& store,
                       const std::vector<graph::Entity>& entities);

// Returns the pending deletions whose entity had no row, and whose key a row has now. That row was
// written while no guard worked, and may be someone else's.
std::set<std::int64_t> find_taken_keys(sql::Transaction& tx, const Run& run,
                                       const store::Tombstones& tombstones, sql::Lock lock);

// Returns, by deletion, why it cannot be purged: its row is missing and may be alive under another
// key, a new row has its key, its soft delete is undone, a source's report of it is in doubt, or
// drift hides a part of its tree. Takes `lock` on the rows that exist.
std::map<std::int64_t, std::string> find_lost_rows(sql::Transaction& tx, const Run& run,
                                                   store::Tombstones tombstones, sql::Lock lock);

}  // namespace sexton::erasure
