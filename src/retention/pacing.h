#pragma once

#include <cstdint>
#include <optional>

#include "cascade/delete/pacer.h"
#include "cascade/limits.h"
#include "config/config.h"

namespace sexton::retention {

// Returns what the user's settings leave for a run to choose, or nothing if they fix its pace.
std::optional<cascade::Pacer::Terms> pacing_for(const config::Config& config,
                                                const cascade::Limits& limits);

// Follows one policy through the agent's runs, to notice when rows expire faster than a gentle pace
// deletes them. Times are by the database's clock.
class Backlog {
 public:
  // A run begins, and about `roots` have expired.
  void began(Instant now, std::int64_t roots);

  // The run that began at `start` has ended, perhaps with work left because it was out of time.
  void ended(Instant start, Duration took, bool is_out_of_time);

  // Whether the backlog has grown although one run has followed another with no break.
  bool is_growing() const { return is_growing_; }

 private:
  Instant break_from_;             // a run that begins later than this has had a break before it
  std::int64_t fewest_roots_ = 0;  // since the last break
  bool is_growing_ = false;
};

}  // namespace sexton::retention
