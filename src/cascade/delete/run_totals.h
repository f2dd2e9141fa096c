#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cascade/delete/batch.h"

namespace sexton::cascade {

// Roots that stay for one cause.
struct BlockedRoots {
  std::int64_t roots = 0;
  bool may_lift = false;
  sql::Rows examples;  // references to the first few
};

// What the committed batches of a run add up to. Its functions are thread-safe, and its members are
// read while no worker runs.
class RunTotals {
 public:
  void add(const Outcome& outcome, Duration took);
  void add(const KeptRoots& staying);
  bool has_locked_roots();

  Counts counts;
  std::int64_t roots = 0;
  std::int64_t batches = 0;
  std::vector<Duration> first_times;
  std::deque<Duration> last_times;

  // Roots that stayed, since the caller last cleared these members.
  std::map<std::string, BlockedRoots> blocked;
  std::optional<sql::Rows> locked;

 private:
  std::mutex mutex_;
};

}  // namespace sexton::cascade
