#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "cascade/delete/worker_pool.h"
#include "cascade/fence/protection.h"
#include "erasure/expiry/installation.h"
#include "retention/atomic/delete_roots.h"
#include "retention/report.h"
#include "retention/task.h"

namespace sexton::retention {

// One pass of retention over all tasks. It runs each task, and runs it again while deletions may
// have freed its blocked roots.
class Run {
 public:
  struct Options {
    config::Batch batch;  // with `time` set
    std::optional<double> max_rate;
    int workers = 1;
    std::optional<cascade::Pacer::Terms> pacing;  // if set, in place of a fixed number of workers
    bool dry_run = false;
    std::optional<std::int64_t> enough_rows;  // stop once more than this have been counted
    const cascade::Protection* protection = nullptr;
    const erasure::Installation* installation = nullptr;
    const store::Store* sweeps = nullptr;  // where sexton_sweep is, if anywhere
  };

  Run(const cascade::Plan& plan, const std::vector<Task>& tasks, sql::Connection& db,
      const cascade::Env& env, cascade::RunControl& run_control, cascade::Archiver* archiver,
      const Options& options);

  // Runs the tasks, and returns early if the run is halted. `vacuum` is called once most rows are
  // deleted, with the counts of those that a DELETE or an UPDATE has left dead.
  void go(const std::function<void(const Counts&)>& vacuum);

  // How long the search for a task's first roots took, which is mostly past dead rows.
  Duration time_to_first_wave(std::size_t task) const { return left_[task].first_wave; }

  cascade::WorkerPool& worker_pool() { return worker_pool_; }

  // What has been committed, whether or not `go` has thrown.
  Report report() const;

 private:
  // What the last pass of one task left.
  struct Left {
    std::map<std::string, cascade::BlockedRoots> blocked;
    std::map<std::string, std::vector<std::string>> examples;  // by cause
    std::vector<std::string> warnings;
    std::int64_t locked = 0;
    std::int64_t rows_then = 0;  // changed by the whole run when the pass began
    Duration first_wave{};
    bool finished = false;
  };

  bool take_tasks();
  bool unless_halted(const std::function<void()>& work);
  void take_roots(const Task& task, bool backwards, erasure::LargeTreePurge* large_trees,
                  Left& left);
  bool is_due(std::size_t task) const;
  void pass(const Task& task, bool backwards, Left& left);
  void run_waves(const Task& task, Scan& scan, DeleteRootsTask& batch_task,
                 cascade::BatchSizer& sizer, Left& left);
  void retry_locked(DeleteRootsTask& batch_task, cascade::BatchSizer& sizer);
  bool can_go_in_chunks(const Task& task) const;
  void delete_large_trees(erasure::LargeTreePurge& large_trees, const DeleteRootsTask& batch_task,
                          Left& left);
  std::int64_t wave_size(const Task& task, std::int64_t batch) const;
  std::vector<std::string> describe(const Task& task, const sql::Rows& references);
  bool must_end() const;

  const std::vector<Task>& tasks_;
  sql::Connection& db_;
  const StopFlag& stop_;
  sql::Connector connect_;
  cascade::RunControl& run_control_;
  Options options_;
  cascade::CountedRows counted_rows_;
  cascade::RunTotals totals_;
  cascade::BatchContext work_;
  std::unique_ptr<cascade::Pacer> pacer_;  // may be null
  cascade::WorkerPool worker_pool_;
  Sweeper sweeper_;
  TruncationReport partitions_;
  TruncationReport rewrites_;
  std::vector<Left> left_;  // for each task
  bool finished_ = false;
};

}  // namespace sexton::retention
