#pragma once

#include <optional>
#include <string>

#include "cascade/fence/protection.h"
#include "retention/task.h"
#include "sql/rewriter.h"

namespace sexton::retention {

// Whether the rewrite plan would leave exactly the rows that batches would, and lose no side effect
// of theirs.
struct RewriteEligibility {
  std::optional<std::string> refusal;
  sql::Rewriting rewriting;  // if there is no refusal; without its `max_lock`
};

// The result points into the plan. Only reads.
RewriteEligibility rewrite_eligibility(sql::Connection& db, const cascade::Plan& plan,
                                       const Task& task, const cascade::Protection& protection);

}  // namespace sexton::retention
