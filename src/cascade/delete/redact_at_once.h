#pragma once

#include "cascade/delete/batch.h"

namespace sexton::cascade {

// Redacts those of `candidates` that are still roots, with an UPDATE that also checks and locks
// them. Only for roots that have a `redaction`, and `at_once`.
Outcome redact_at_once(const Batch& batch, const Roots& roots, const sql::Rows& candidates);

}  // namespace sexton::cascade
