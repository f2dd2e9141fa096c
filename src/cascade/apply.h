#pragma once

#include "cascade/batch.h"
#include "cascade/scope.h"

namespace sexton::cascade {

// Archives the doomed rows, updates their other referrers, and deletes them in an order that the
// foreign keys allow. Fills in the outcome's counts and entries; a dry run does only that.
void apply(const Batch& batch, const Scope& scope, const Fates& fates, Outcome& outcome);

}  // namespace sexton::cascade
