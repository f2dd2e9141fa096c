#pragma once

#include <string>
#include <vector>

#include "erasure/run.h"

// Links with `at: request`, whose rows do not wait for the grace period.
namespace sexton::erasure {

// Deletes those rows of these pending deletions, with their dependents. It finds them from the
// claims, so the deletions must just have been marked. Rows that a hold or a `restrict` link keeps
// are left to the purge. Returns the deletions some of whose rows were locked.
store::Ids delete_at_request(Run& run, const store::Ids& deletions);

// Has the next pass try again, since a hold that has ended may have kept such rows.
void retry_at_request(sql::Transaction& tx, const Database& database);

// Returns a warning for each table from which these deletions have deleted or changed rows for
// good.
std::vector<std::string> describe_losses(const store::Tombstones& tombstones);

}  // namespace sexton::erasure
