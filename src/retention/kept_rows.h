#pragma once

#include <deque>
#include <vector>

#include "cascade/run_control.h"
#include "retention/policy.h"
#include "retention/report.h"
#include "retention/task.h"

namespace sexton::retention {

// Counts, for each task and each other policy on its table, the rows that the task's policy has
// expired and the other keeps. Only reads. Unless `is_exact`, it stops at a limit, since those rows
// stay and every run would read them all again.
std::vector<Kept> count_kept_rows(sql::Connection& db, cascade::RunControl& run_control,
                                  const std::vector<Task>& tasks, const std::deque<Policy>& all,
                                  bool is_exact);

}  // namespace sexton::retention
