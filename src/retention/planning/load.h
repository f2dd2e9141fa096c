#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "retention/task.h"

// How much work a task is, from statistics and small samples. All numbers are estimates.
namespace sexton::retention {

// The size of one table, and how much of it a task deletes.
struct TableLoad {
  double all = 0;   // rows
  double gone = 0;  // of those
  std::optional<sql::Footprint> footprint;

  double share() const { return all > gone ? gone / all : gone > 0 ? 1 : 0; }
};

// How the dependents of neighbouring roots lie.
struct Scatter {
  double pages_per_key = 0;
  double spread = 0;  // the pages between the first and the last
};

// Following one step to rows that are deleted.
struct StepLoad {
  const cascade::Step* step = nullptr;
  double keys = 0;
  TableLoad far;
  bool is_indexed = false;
  bool has_foreign_key = false;  // which the engine checks
  bool needs_grant = false;      // for Sexton to skip that check
  std::optional<Scatter> scatter;
};

// The roots in partitions that can be emptied at once.
struct PartitionLoad {
  double roots = 0;
  double survivors = 0;
  std::vector<std::string> names;
  std::vector<std::string> dropped;  // these or others, once empty
};

// The estimated work of one task: its roots, and each step that deletes dependents.
struct Load {
  TableLoad roots;
  bool is_time_indexed = false;
  std::vector<StepLoad> steps;
};

Load measure_load(sql::Connection& db, const cascade::Plan& plan, const Task& task);

// Measures the partitions that have at most `rescue` survivors.
PartitionLoad measure_partitions(sql::Connection& db, const Task& task, std::int64_t rescue);

}  // namespace sexton::retention
