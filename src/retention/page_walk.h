#pragma once

#include "cascade/crew.h"
#include "retention/trail.h"

namespace sexton::retention {

// Deletes the dependents of a wave of absent parents in the order of their pages, so that each page
// is changed once. A sample of the keys shows which pages to read, and which keys to look for
// there. What that misses, or others have locked, is left for a look-up by key.
//
// Only for leaves, where Traits::address_ranges. Throws Halted when the pace ends the run.
void walk_pages(const cascade::Work& work, cascade::Crew& crew, const Trail& trail,
                const sql::Rows& keys, const cascade::Sizer::Aims& aims);

}  // namespace sexton::retention
