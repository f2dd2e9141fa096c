#pragma once

#include "erasure/named_entities.h"
#include "erasure/run.h"

// The last step of a purge, for the archives that it reaches.
namespace sexton::erasure {

// Removes the archived rows of deletions whose live rows have been deleted from the archives that
// say `remove`, in one pass for all. Stores the keys that a restore from the other archives will
// need. A deletion that cannot be finished is reported, and taken out of `tombstones`. This can be
// stopped anywhere and run again.
void purge_archives(Run& run, store::Tombstones& tombstones);

// Does the same for the purged deletions of these entities, whose archives may have changed since.
void revisit_archives(Run& run, const std::vector<NamedEntity>& named_entities);

// Returns those of `deletions` whose archives all have an `on_erase`, and blocks the others.
store::Ids with_on_erase(Run& run, const store::Ids& deletions);

}  // namespace sexton::erasure
