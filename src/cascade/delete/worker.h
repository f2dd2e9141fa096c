#pragma once

#include <functional>
#include <vector>

#include "cascade/delete/batch.h"
#include "cascade/delete/run_totals.h"
#include "cascade/fence/fence.h"
#include "cascade/run_control.h"

namespace sexton::cascade {

// What all workers of a run share.
struct BatchContext {
  const Plan& plan;
  RunControl& run_control;
  CountedRows& counted_rows;
  RunTotals& totals;
  Archiver* archiver = nullptr;
  config::Batch settings;  // with `time` set
  bool dry_run = false;
  const Fence* fence = nullptr;             // null only in a dry run
  sql::Connection* fence_reader = nullptr;  // see FencedWrite::reader
};

// What a batch does with its candidates.
class BatchTask {
 public:
  virtual ~BatchTask() = default;

  // Does the work of one transaction, and throws as delete_roots does. A root that stays is
  // reported by its candidate row.
  virtual Outcome run(const Batch& batch, const sql::Rows& candidates) = 0;

  // Called when the connection was lost during the commit of `outcome`. Returns whether it
  // committed, after waiting for that transaction if it still runs.
  virtual bool took_effect(sql::Transaction& tx, const Outcome& outcome) = 0;

  // Is told of candidates that will not be deleted, and will not be tried again.
  virtual void stay(const KeptRoots& staying) = 0;

  // Whether batches that run at the same time are unlikely to need the same locks.
  virtual bool can_overlap() const { return true; }
};

// Runs batches on one connection. It retries transient failures, and bisects a batch that fails
// otherwise, so that the roots at fault never stop the others.
class Worker {
 public:
  // Measures a batch that succeeded at the first try, or was too large, for the BatchSizer.
  struct Sample {
    std::int64_t rows = 0;
    Duration took{};
    bool too_large = false;
  };

  Worker(const BatchContext& work, sql::Connection& db) : work_(work), db_(db) {}

  // Returns when each candidate is deleted or known to stay, or when the run is halted.
  std::optional<Sample> run(BatchTask& batch_task, sql::Rows candidates);

  // Whether the last call of `run` had to wait for a lock, or lost the connection.
  bool was_interrupted() const { return was_interrupted_; }

 private:
  struct Attempt {
    sql::Rows candidates;
    BatchMode mode = BatchMode::quick;
  };

  Sample transact(const Attempt& attempt);
  bool took_effect(const Outcome& outcome, const sql::Failure& failure);
  void recover(Attempt attempt, const sql::Failure& failure);
  void narrow(Attempt attempt, Cause cause);

  const BatchContext& work_;
  sql::Connection& db_;
  BatchTask* batch_task_ = nullptr;
  std::vector<Attempt> todo_;
  int timeouts_ = 0;
  bool was_interrupted_ = false;
};

}  // namespace sexton::cascade
