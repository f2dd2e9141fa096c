#pragma once

#include <cstdint>

#include "cascade/plan.h"
#include "retention/policy.h"
#include "retention/scan.h"

namespace sexton::retention {

// One running policy, planned.
struct Task {
  const Policy* policy = nullptr;
  const cascade::Roots* roots = nullptr;
  const cascade::Family* family = nullptr;
  std::int64_t estimated_roots = 0;
  Walk walk = Walk::by_time;
  bool scans_for_each_batch = false;  // an index is missing
};

}  // namespace sexton::retention
