#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/clock.h"
#include "cascade/fence/hold_feed.h"
#include "cascade/progress.h"
#include "config/config.h"
#include "sql/connection.h"

namespace sexton::cascade {

// The command line's limits on a run. They override those in the config.
struct Limits {
  std::optional<std::int64_t> batch_size;
  std::optional<std::int64_t> max_rows;
  std::optional<Duration> max_time;
  std::optional<double> max_rate;
  std::optional<int> workers;
};

// All that a run takes from outside, so that a test can replace any of it.
struct Env {
  sql::Connector connect;
  Clock& clock;
  const StopFlag& stop;
  Observer& observer;

  // If it is not set, a run respects only the holds that the database has already.
  HoldFeedOpener open_hold_feed;

  // Set for the agent's runs.
  std::optional<std::int64_t> lease;  // the token without which nothing may be written
  std::function<void()> heartbeat;    // called often, and never inside a transaction
  bool comes_back_soon = false;       // if so, the run soon gives up on what is locked
};

}  // namespace sexton::cascade
