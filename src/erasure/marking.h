#pragma once

#include "erasure/run.h"

namespace sexton::erasure {

// Claims every row that these pending deletions would purge, sets the marks, and releases rows that
// have moved away since the last marking. With `claims_only`, it sets no mark, and the deletions
// stay unmarked.
void mark(Run& run, const store::Ids& deletions, bool claims_only = false);

// Marks every deletion that is not marked, or whose rows have moved. One that has met a lock is
// skipped unless `locked_too` is set.
void mark_unmarked(Run& run, bool locked_too);

// Counts the rows that `mark` would mark in these trees, by table. Only reads.
Counts count_marks(Run& run, const std::vector<cascade::RootKeys>& root_keys);

}  // namespace sexton::erasure
