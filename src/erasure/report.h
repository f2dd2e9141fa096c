#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "cascade/run_control.h"

namespace sexton::erasure {

// A deletion that is not done, and why.
struct UnfinishedDeletion {
  std::string name;
  std::string cause;
};

// What one run of erasure has done, and what it has left unfinished.
struct Report {
  bool dry_run = false;
  std::optional<cascade::Halt> halt;
  Counts tables;
  std::int64_t requested = 0;  // new tombstones
  std::int64_t purged = 0;
  std::int64_t restored = 0;
  std::int64_t set_aside = 0;  // rejected requests
  std::vector<UnfinishedDeletion> blocked;
  std::vector<UnfinishedDeletion> waiting;
  std::vector<std::string> warnings;

  void add(const Report& more);

  bool is_complete() const { return !halt && blocked.empty() && waiting.empty(); }
};

}  // namespace sexton::erasure
