#pragma once

#include "erasure/run.h"

namespace sexton::erasure {

// If `install` has asked for it, searches every purged deletion for the rows that were written
// while a guard was missing, blind or off. A deletion that has some becomes `confirmed` again,
// until its purge has taken them too. The search resumes where it was stopped.
void search_for_late_rows(Run& run, Duration patience);

}  // namespace sexton::erasure
