#pragma once

#include "erasure/run.h"
#include "erasure/sole_writer.h"

namespace sexton::erasure {

// Moves deletions whose rows have been deleted to `purged`. A writer can pass a guard and commit
// after the deletes, so this waits for the transactions that were open, deletes the late rows that
// they added, and repeats if there were any. Every target must also have its deliveries. A deletion
// that is still waiting after `patience` is reported, and left to the next run.
void finish_purges(Run& run, const store::Ids& deletions, Duration patience,
                   SoleWriter sole_writer = {});

}  // namespace sexton::erasure
