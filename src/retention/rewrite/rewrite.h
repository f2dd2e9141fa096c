#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cascade/delete/worker.h"
#include "retention/report.h"
#include "retention/task.h"
#include "sql/rewriter.h"

namespace sexton::retention {

// The step of the rewrite plan that runs before the batches, as one fenced transaction. The batches
// then take, or report as blocked, the expired roots that it has spared.
class Rewrite final : public cascade::BatchTask {
 public:
  // `task` has its `rewriting`.
  Rewrite(const cascade::BatchContext& work, sql::Connection& db, const Task& task,
          TruncationReport& report, const StopFlag& stop);

  // Does nothing if most rows stay. Throws Halted when the run must end, and a refusal if the
  // transaction was rolled back for another reason.
  void go();

  // There is one candidate, which stands for the whole job.
  cascade::Outcome run(const cascade::Batch& batch, const sql::Rows& candidates) override;
  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override;
  void stay(const cascade::KeptRoots& staying) override;

 private:
  bool has_mostly_expired();
  sql::PartitionSample rehearse();
  void attempt();
  Error refusal(std::string_view why, std::string hint) const;
  Error too_slow();

  const cascade::BatchContext& work_;
  sql::Connection& db_;
  const Task& task_;
  const sql::Rewriting& rewriting_;
  TruncationReport& report_;
  std::function<void()> throw_if_stopped_;

  // The results of the last attempt.
  sql::Cleared cleared_;
  Duration locked_at_{};
  std::optional<sql::Failure> failure_;
  std::optional<cascade::Cause> cause_;
};

}  // namespace sexton::retention
