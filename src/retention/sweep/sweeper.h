#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cascade/delete/worker_pool.h"
#include "cascade/fence/protection.h"
#include "erasure/expiry/deletion_publisher.h"
#include "retention/sweep/swept_link.h"

namespace sexton::retention {

// Stores the keys of the rows that the sweep plan deletes, and deletes their dependents later. It
// also finishes the keys that an earlier run left, whichever plan this run has. The methods that
// delete throw Halted when the run must end.
class Sweeper {
 public:
  // `publisher` may be null, and so may `store` if no keys are to be kept.
  Sweeper(const cascade::BatchContext& work, cascade::WorkerPool& worker_pool,
          const store::Store* store, const cascade::BatchSizer::Aims& aims,
          const erasure::DeletionPublisher* publisher, const cascade::Protection& protection);

  // Stores these keys, in the transaction that deletes their rows. A dry run counts their
  // dependents instead, and returns that count. Thread-safe.
  std::int64_t defer(const cascade::Batch& batch, const cascade::Step& step, const sql::Rows& keys);

  // Finishes what earlier runs have left.
  void resume();

  // Whether some link's keys make a full wave. Thread-safe.
  bool has_full_wave();

  // Deletes most dependents of the keys so far. Unless `all`, only of those that make a full wave.
  void walk(bool all);

  // Deletes the rest, and forgets the keys. Quickest after a VACUUM.
  void finish();

  std::vector<std::string> warnings() const;
  bool has_left_locked_rows() const;

 private:
  struct Track {
    SweptLink swept_link;
    std::int64_t waiting = 0;            // keys that have not been walked
    std::int64_t walked_to = 0;          // the last entry that has
    bool is_open = false;                // some of its keys are not yet forgotten
    std::optional<cascade::Cause> left;  // why rows stayed when it was last finished
  };

  void by_table(const std::function<bool(const Track&)>& is_due,
                const std::function<void(Track&, cascade::WorkerPool&)>& work);
  bool can_walk(const Track& track) const;
  store::SweptKeys read(sql::Connection& db, const Track& track, std::int64_t after);
  std::int64_t nearly_a_wave() const;
  void walk(Track& track, cascade::WorkerPool& worker_pool, bool all);
  void finish(Track& track, cascade::WorkerPool& worker_pool);

  const cascade::BatchContext& work_;
  cascade::WorkerPool& worker_pool_;
  const store::Store* store_;
  cascade::BatchSizer::Aims aims_;
  const erasure::DeletionPublisher* publisher_;
  const cascade::Protection& protection_;
  std::int64_t wave_;
  std::deque<Track> tracks_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace sexton::retention
