#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cascade/delete/worker.h"
#include "erasure/erasure_plan.h"
#include "erasure/install/desired_schema.h"
#include "erasure/report.h"
#include "targets/dispatcher.h"

namespace sexton::erasure {

// The state that the steps of one erasure run share. Each step throws Halted when the run must end,
// and leaves the rest of its work to the next run.
class Run {
 public:
  // Makes a plan of its own, and throws as ErasurePlan's constructor does. Writes nothing.
  Run(Database& connected, const cascade::Limits& given, bool dry_run);

  // The same, for a run that only records deletions or restores them, which works under drift.
  explicit Run(Database& connected);

  // Uses a plan that was made from the same Database.
  Run(Database& connected, std::shared_ptr<const ErasurePlan> plan, const cascade::Limits& given);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  const ErasurePlan& plan() const { return *plan_; }
  const Model& model() const { return plan_->model(); }
  const std::vector<graph::Entity>& entities() const { return plan_->entities(); }
  const store::Store& store() const { return database.store; }
  cascade::RunControl& run_control() { return run_control_; }
  targets::Dispatcher& dispatcher() { return dispatcher_; }
  const cascade::BatchContext& work() const { return work_; }
  std::optional<double> max_rate() const { return rules_.max_rate; }

  const DriftReport& drift() const { return plan_->drift(); }

  // Runs one transaction, after waiting for the throttles. Halts the run if Sexton is paused.
  // `work` returns what it changed in the application's tables, and may run again after its commit.
  void batch(const std::function<Counts(sql::Transaction&)>& work);

  // Like `batch`, but for work that a person is waiting for, so it ignores throttles and a pause.
  void urgent(const std::function<Counts(sql::Transaction&)>& work);

  // Whether this run has read the stream to its end, and the database has not been restored to an
  // earlier position since.
  bool is_caught_up(sql::Transaction& tx) const;

  // Runs one step. If it gives up on a lock, the report says so, and the next step can go ahead.
  void attempt(const std::function<void()>& pass);

  // Runs `passes` and returns the report, which records a halt if there was one.
  Report finish(const std::function<void()>& passes);

  // What has been committed so far.
  Report report() const;

  Database& database;
  cascade::Limits limits;
  Report summary;                            // all of the report but the counts
  std::optional<std::int64_t> caught_up_at;  // progress_of the positions at the stream's end
  std::function<void()> wake_relay;  // set in a running agent, whose relay has its own thread

 private:
  std::shared_ptr<const ErasurePlan> plan_;
  std::unique_ptr<cascade::Throttle> throttle_;
  std::unique_ptr<cascade::Archiver> archiver_;
  cascade::RunControl::Rules rules_;
  cascade::RunControl run_control_;
  const cascade::Fence& fence_;
  cascade::CountedRows counted_rows_;
  cascade::RunTotals totals_;
  cascade::BatchContext work_;
  targets::Dispatcher dispatcher_;
};

}  // namespace sexton::erasure
