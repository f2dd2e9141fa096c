#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cascade/delete/batch_sizer.h"
#include "cascade/delete/pacer.h"
#include "cascade/delete/worker.h"

namespace sexton::cascade {

// Cuts waves of candidates into batches, and shares them among workers.
class WorkerPool {
 public:
  // The first worker uses `db`, and runs on the caller's thread. With a `pacer`, the pool opens and
  // closes further connections as that decides, and as far as the server allows.
  WorkerPool(const BatchContext& work, sql::Connection& db, sql::Connector connect, int workers,
             Pacer* pacer = nullptr);

  // Returns the first worker's connection, for reading between two calls of `run`.
  sql::Connection& db() const { return *connections_.front(); }

  // Reads the next wave on a worker's connection, for batches of the given size, while the other
  // workers go on. Returns nothing to end the call of `run`. One thread calls it at a time.
  using NextWave = std::function<std::optional<sql::Rows>(sql::Connection&, std::int64_t)>;

  // Returns when each candidate is settled or the run is halted. Throws a worker's error once the
  // others have finished their batches.
  void run(BatchTask& batch_task, const sql::Rows& wave, BatchSizer& sizer,
           const NextWave& next_wave = {});

  // Runs jobs in parallel, each with a pool that has a share of these connections. Throws a job's
  // error, or Halted, once the others have ended.
  using PoolTask = std::function<void(WorkerPool&)>;
  void divide(const std::vector<PoolTask>& pool_tasks);

  // Closes the connections that the pacer has added.
  void shrink();

 private:
  // What is left of one call of `run`.
  struct Feed {
    BatchTask& batch_task;
    BatchSizer& sizer;
    NextWave next_wave;  // empty after the last wave
    const sql::Rows* wave = nullptr;
    sql::Rows later_wave;
    std::size_t taken = 0;
    bool is_empty = false;
  };

  void add(sql::Connection& db);
  std::size_t workers_for(const Pace& pace, bool can_overlap) const;
  void resize(std::size_t workers);
  void side_by_side(std::size_t count, const std::function<void(std::size_t)>& work);
  void work_through(std::size_t worker, Feed& feed);
  sql::Rows take(Feed& feed, sql::Connection& db, const Pace& pace);

  const BatchContext& work_;
  sql::Connector connect_;
  Pacer* pacer_;
  bool is_share_ = false;  // of another pool's connections, so that it cannot change their number
  std::vector<std::unique_ptr<sql::Connection>> own_;
  std::vector<sql::Connection*> connections_;
  std::deque<Worker> workers_;

  std::mutex feeding_;  // for the feed's waves
  std::mutex mutex_;    // for the sizer, and the error
  std::exception_ptr error_;
};

}  // namespace sexton::cascade
