#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cascade/plan/plan.h"
#include "retention/atomic/scan.h"
#include "retention/policy.h"
#include "retention/report.h"
#include "sql/layout.h"
#include "sql/rewriter.h"

namespace sexton::retention {

// A sweep follows this many keys at once. They are held in memory, here and in the server.
inline constexpr std::int64_t sweep_wave = 150'000;

// One running policy, planned.
struct Task {
  const Policy* policy = nullptr;
  const cascade::Roots* roots = nullptr;
  const cascade::Family* family = nullptr;
  std::int64_t estimated_roots = 0;
  Walk walk = Walk::by_time;
  bool scans_for_each_batch = false;  // an index is missing
  std::optional<Instant> from;        // an earlier run has taken the roots before this time

  config::PlanName plan = config::PlanName::atomic;  // never `automatic`
  std::string reason;
  std::vector<std::string> warnings;  // what the plan leaves to ordinary batches, and why
  std::optional<Forecast> forecast;

  // For the sweep plan: the steps that are followed after the roots have gone.
  std::vector<const cascade::Step*> swept;

  // For the partition plan.
  std::optional<sql::Clearing> clearing;  // if partitions can be emptied at once
  std::vector<const sql::Table*> partitioned_dependents;

  // For the rewrite plan.
  std::optional<sql::Rewriting> rewriting;
};

}  // namespace sexton::retention
