#pragma once

#include <optional>

#include "retention/planning/costs.h"
#include "retention/planning/eligibility.h"
#include "retention/task.h"

namespace sexton::retention {

// Gives each task its plan: the one that was asked for, or else the quickest that is permitted.
// Only reads.
class Planner {
 public:
  struct Terms {
    std::optional<config::PlanName> forced;  // by the command line
    config::Batch batch;                     // with `time` set
    std::optional<double> max_rate;
    bool can_keep_keys = false;  // sexton_sweep exists
    const cascade::Protection* protection = nullptr;
    bool forecasts = false;
    bool may_rewrite = true;           // if not, a policy with that plan goes as with `auto`
    std::optional<Duration> max_lock;  // in place of each policy's
  };

  Planner(sql::Connection& db, const cascade::Plan& plan, const Terms& terms)
      : db_(db),
        plan_(plan),
        terms_(terms),
        costs_(db.dialect().traits(), terms.batch, terms.max_rate) {}

  // Throws a usage error if the plan that was asked for would be unsafe.
  void decide(Task& task);

 private:
  Error refusal(const Task& task, std::string_view plan, std::string_view why,
                std::string hint) const;
  void force_sweep(Task& task) const;
  void force_partition(Task& task);
  void force_rewrite(Task& task);
  void foresee_rewrite(Task& task, const Load& load, Forecast& forecast);
  PartitionEligibility eligibility_for_partitions(const Task& task);
  std::vector<const cascade::Step*> sweep_candidates(const Task& task) const;
  bool may_sweep(const Task& task) const;
  Method quickest(const Load& load, const std::vector<const cascade::Step*>& sweepable) const;
  void choose(Task& task, const Load& load) const;
  void foresee(Task& task, const Load& load);
  std::vector<Gain> gains_by_schema(const Task& task, const Load& load, const Method& method) const;
  std::vector<Gain> gains_by_plan(const Task& task, const Load& load);

  sql::Connection& db_;
  const cascade::Plan& plan_;
  Terms terms_;
  Costs costs_;
};

}  // namespace sexton::retention
