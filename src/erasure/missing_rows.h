#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "erasure/run.h"

// Finds deletions whose entity no longer has a row.
namespace sexton::erasure {

// Returns those of `tombstones` whose entity had a row and has lost it. Only reads.
store::Tombstones without_rows(sql::Transaction& tx, const Run& run,
                               const store::Tombstones& tombstones);

// Returns, by deletion, why it cannot be purged: its row is missing and may be alive under another
// key, its soft delete is undone, a source's report of it is in doubt, or drift hides a part of its
// tree. Takes `lock` on the rows that exist.
std::map<std::int64_t, std::string> find_lost_rows(sql::Transaction& tx, const Run& run,
                                                   store::Tombstones tombstones, sql::Lock lock);

}  // namespace sexton::erasure
