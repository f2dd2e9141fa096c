#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cascade/fence/protection.h"
#include "retention/task.h"

// Decides what the sweep and partition plans may do for a task. The rest is left to ordinary
// batches, which apply every rule.
namespace sexton::retention {

// Which of a task's dependents the sweep plan may delete after their roots.
struct SweepEligibility {
  std::vector<const cascade::Step*> steps;
  std::vector<std::string> exceptions;  // why each other dependent goes with its root
  bool is_pointless = false;            // there are dependents, and not even later can any be swept
};

// Whatever the policy's `ids_reused`. No I/O.
SweepEligibility sweep_eligibility(const cascade::Plan& plan, const Task& task,
                                   const cascade::Protection& protection);

// Whether the partition plan may empty a task's partitions at once.
struct PartitionEligibility {
  std::optional<std::string> refusal;
  std::optional<sql::Clearing> clearing;
  std::string exception;                      // why there is none, or why it rescues nothing
  std::vector<const sql::Table*> dependents;  // whose partitions go with the roots'
};

// `layout` may be null.
PartitionEligibility partition_eligibility(sql::Transaction& tx, sql::Layout* layout,
                                           const cascade::Plan& plan, const Task& task,
                                           const cascade::Protection& protection,
                                           std::int64_t max_tree);

// Why no table of the run may be truncated, if Sexton's own triggers must see its rows go.
std::optional<std::string> why_each_delete_counts(const cascade::Protection& protection);

// Whether both ends of a step spell and compare their values alike.
bool has_same_types(const cascade::Step& step);

// Whether a foreign key is in force on the step's link.
bool has_foreign_key(const cascade::Plan& plan, const cascade::Step& step);

}  // namespace sexton::retention
