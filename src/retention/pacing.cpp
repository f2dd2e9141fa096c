#include "retention/pacing.h"

#include <algorithm>

namespace sexton::retention {
namespace {

// More would gain little on a small server, and each takes memory here.
constexpr int most_connections = 3;

// The number of roots is an estimate, so only growth beyond its error counts.
constexpr double clear_growth = 1.25;
constexpr double least_growth = 1000;

}  // namespace

std::optional<cascade::Pacer::Terms> pacing_for(const config::Config& config,
                                                const cascade::Limits& limits) {
  const config::Throttle& throttle = config.throttle;
  if (limits.workers || limits.max_rate || throttle.max_rate || throttle.rest.value_or(0) > 0) {
    return std::nullopt;
  }
  const bool can_pause =
      throttle.max_lag || !throttle.probes.empty() || throttle.window || throttle.sentinel;
  cascade::Pacer::Terms terms;
  terms.most_connections = can_pause ? 1 : most_connections;
  terms.may_shorten_batches = !limits.batch_size && !config.batch.size && !config.batch.time;
  terms.ignores_others = throttle.rest.has_value();
  return terms;
}

void Backlog::began(Instant now, std::int64_t roots) {
  const bool had_break = now > break_from_;
  fewest_roots_ = had_break ? roots : std::min(fewest_roots_, roots);
  const bool has_grown = double(roots) > double(fewest_roots_) * clear_growth + least_growth;
  is_growing_ = !had_break && (is_growing_ || has_grown);
}

void Backlog::ended(Instant start, Duration took, bool is_out_of_time) {
  // The agent has other work between two runs, and planning takes time too.
  break_from_ = is_out_of_time ? Instant::max() : start + took + took / 4;
}

}  // namespace sexton::retention
