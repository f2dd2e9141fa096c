#pragma once

#include <string>
#include <vector>

#include <functional>
#include "erasure/run.h"

namespace sexton::erasure {

// Return the deletions of these entities, or all that one request started, without those that are
// restored already. Both throw a refusal if any of them cannot be restored.
store::Tombstones restorable(Run& run, const std::string& entity,
                             const std::vector<std::string>& ids);
store::Tombstones restorable(Run& run, const std::string& request_id);

// Restores all of the deletions, or throws a refusal and restores none. Up to `batch.max_tree`
// claims are released in one transaction. A larger restore is rehearsed first and then done in
// batches, which the next run finishes if this one stops. `precondition` runs in the transaction
// that starts the restore, and may throw a refusal.
void restore(Run& run, const store::Ids& deletions, const store::Intent& intent,
             const std::function<void(sql::Transaction&)>& precondition = {});

// Finishes the restores that a run has left half done.
void finish_restores(Run& run);

}  // namespace sexton::erasure
