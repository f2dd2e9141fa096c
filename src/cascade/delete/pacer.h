#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "cascade/delete/batch_sizer.h"
#include "cascade/run_control.h"
#include "sql/connection.h"

namespace sexton::cascade {

// A server's load, and when it was read by Clock::elapsed.
struct LoadReading {
  sql::ServerLoad load;
  Duration at{};
};

// Returns nothing if the server does not answer. Call it outside a transaction.
std::optional<LoadReading> read_load(sql::Connection& db, Duration now);

// Chooses the pace of a run from the size of its job and from what other clients ask of the server:
// several connections for a large job on an idle server, and one with short batches on a busy one.
// Thread-safe.
class Pacer {
 public:
  struct Terms {
    int most_connections = 1;
    bool may_shorten_batches = false;
    bool ignores_others = false;      // then the server always counts as idle
    std::int64_t expected_roots = 0;  // an estimate

    // From before the run, so that its first batch already knows how busy the server is.
    std::optional<LoadReading> earlier;
  };

  Pacer(RunControl& run_control, const Terms& terms);

  // Returns the pace of the next batch. It may use `db`, which must be outside a transaction.
  Pace pace(sql::Connection& db);

  // Accounts for a batch that has committed.
  void finished(std::int64_t roots, std::int64_t rows);

  // Keeps the rest of the run to this many connections.
  void limit(int connections);

  // Workers that still have several connections hold this for each batch while the pace is one.
  std::unique_lock<std::mutex> take_turn() { return std::unique_lock(turn_); }

 private:
  void account_for(const LoadReading& reading);
  Pace decide(Duration now) const;

  RunControl& run_control_;
  Terms terms_;
  Duration start_;
  std::mutex turn_;

  std::mutex mutex_;  // for all below, and for `terms_`
  Pace pace_;
  std::optional<LoadReading> baseline_;  // what later readings are compared with
  sql::ServerLoad load_;  // the highest counts so far, and the latest free connections
  Duration next_reading_{};
  Duration busy_until_{};
  std::int64_t roots_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace sexton::cascade
