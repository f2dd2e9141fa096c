#include "retention/planning/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "retention/rewrite/eligibility.h"

namespace sexton::retention {
namespace {

using config::PlanName;

// A sweep leaves orphans while it runs, and the estimates are rough, so it must win clearly.
constexpr double sweeps_margin = 1.1;

// Advice that saves less than this is not worth a change.
constexpr double least_gain = 1.15;
constexpr Duration least_saving = std::chrono::milliseconds(100);

// With a `rescue` of this many, the advice is still a short lock.
constexpr std::int64_t advised_rescue = 100'000;

bool is_quicker(Duration time, Duration than, double margin) {
  return double(time.count()) * margin < double(than.count()) && than - time >= least_saving;
}

std::string tables_of(const std::vector<const cascade::Step*>& steps) {
  std::vector<std::string> ends;
  for (const cascade::Step* step : steps) ends.push_back(graph::describe(step->far()));
  return fmt::format("{}", fmt::join(ends, ", "));
}

void use_sweep(Task& task, std::vector<const cascade::Step*> steps, std::string_view why) {
  task.plan = PlanName::sweep;
  task.reason = steps.empty()
                    ? fmt::format("{}, though no dependent can go after its root", why)
                    : fmt::format(
                          "{}: the roots go first and their keys are kept, and then {} in "
                          "the order of their pages",
                          why, tables_of(steps));
  task.swept = std::move(steps);
  task.scans_for_each_batch &= task.swept.empty();
}

}  // namespace

void Planner::decide(Task& task) {
  if (task.policy->redaction() != nullptr) {
    task.reason = "each row that lacks the values of `set` is updated, and none is deleted";
    return;
  }
  task.reason = "exact and stateless: each root goes with its dependents in one transaction";
  PlanName wanted = terms_.forced.value_or(task.policy->config().plan);
  if (wanted == PlanName::rewrite && !terms_.may_rewrite) wanted = PlanName::automatic;
  if (wanted == PlanName::sweep) force_sweep(task);
  if (wanted == PlanName::partition) force_partition(task);
  if (wanted == PlanName::rewrite) force_rewrite(task);
  const bool has_choice = wanted == PlanName::automatic && may_sweep(task);
  if (!has_choice && !terms_.forecasts) return;
  try {
    const Load load = measure_load(db_, plan_, task);
    if (has_choice) choose(task, load);
    if (terms_.forecasts) foresee(task, load);
  } catch (const sql::Failure& failure) {
    // The run itself may need none of what an estimate reads.
    if (failure.cause() == sql::Cause::disconnected) throw;
    task.warnings.push_back(fmt::format("the estimates for policy \"{}\" are incomplete: {}",
                                        task.policy->config().name, failure.what()));
  }
}

Error Planner::refusal(const Task& task, std::string_view plan, std::string_view why,
                       std::string hint) const {
  const config::Policy& policy = task.policy->config();
  const Place place =
      terms_.forced ? Place{fmt::format("--plan: policy \"{}\"", policy.name)} : policy.place;
  return place.error(fmt::format("the {} plan is refused: {}", plan, why), std::move(hint));
}

void Planner::force_sweep(Task& task) const {
  if (task.policy->config().ids_reused) {
    throw refusal(task, "sweep",
                  "a new row with a deleted one's key would inherit the dependents that are left",
                  "if no key is ever used again, say `ids_reused: false` in the policy");
  }
  SweepEligibility eligibility = sweep_eligibility(plan_, task, *terms_.protection);
  if (eligibility.is_pointless) {
    throw refusal(task, "sweep", fmt::format("{}", fmt::join(eligibility.exceptions, "; ")),
                  "use atomic or auto");
  }
  use_sweep(task, std::move(eligibility.steps), "as asked");
  task.warnings = std::move(eligibility.exceptions);
  if (!terms_.can_keep_keys && !task.swept.empty()) {
    task.warnings.emplace_back("the sweep creates the table sexton_sweep, to keep its keys in");
  }
}

PartitionEligibility Planner::eligibility_for_partitions(const Task& task) {
  sql::Transaction tx(db_, {.read_only = true});
  return partition_eligibility(tx, db_.layout(), plan_, task, *terms_.protection,
                               terms_.batch.max_tree);
}

void Planner::force_partition(Task& task) {
  PartitionEligibility eligibility = eligibility_for_partitions(task);
  if (eligibility.refusal)
    throw refusal(task, "partition", *eligibility.refusal, "use atomic or auto");
  task.plan = PlanName::partition;
  task.clearing = std::move(eligibility.clearing);
  task.partitioned_dependents = std::move(eligibility.dependents);
  if (!eligibility.exception.empty()) task.warnings.push_back(std::move(eligibility.exception));
  const std::int64_t rescue = task.clearing ? task.clearing->rescue : 0;
  task.reason = fmt::format(
      "as asked: {} in batches, and empty partitions whose time is past are dropped",
      !task.clearing ? "rows go"
      : rescue == 0  ? "a partition whose rows have all expired is emptied at once, the rest go"
                     : fmt::format("a partition with up to {} survivors is emptied at once of all "
                                    "but those, the rest go",
                                   rescue));
}

void Planner::force_rewrite(Task& task) {
  RewriteEligibility eligibility = rewrite_eligibility(db_, plan_, task, *terms_.protection);
  if (eligibility.refusal)
    throw refusal(task, "rewrite", *eligibility.refusal, "use atomic or auto");
  eligibility.rewriting.max_lock = terms_.max_lock.value_or(task.policy->config().max_lock);
  std::vector<std::string> tables;
  for (const auto& member : eligibility.rewriting.members) tables.push_back(member.table->label);
  task.plan = PlanName::rewrite;
  task.reason = fmt::format(
      "as asked: if most rows have expired, one transaction locks {} against readers and writers "
      "for up to {}, "
      "truncates and puts the survivors back; any other rows go in batches",
      fmt::join(tables, ", "), format_duration(eligibility.rewriting.max_lock));
  task.rewriting = std::move(eligibility.rewriting);
}

// A sweep gains nothing where pages cannot be walked, so there it is neither chosen nor advised.
std::vector<const cascade::Step*> Planner::sweep_candidates(const Task& task) const {
  if (!db_.dialect().traits().address_ranges) return {};
  return sweep_eligibility(plan_, task, *terms_.protection).steps;
}

bool Planner::may_sweep(const Task& task) const {
  return !task.policy->config().ids_reused && terms_.can_keep_keys &&
         !sweep_candidates(task).empty();
}

Method Planner::quickest(const Load& load,
                         const std::vector<const cascade::Step*>& sweepable) const {
  const Duration atomic = costs_.time(load, {});
  Method method;
  for (const cascade::Step* step : sweepable) {
    if (costs_.time(load, {.swept = {step}}) < atomic) method.swept.push_back(step);
  }
  return is_quicker(costs_.time(load, method), atomic, sweeps_margin) ? method : Method{};
}

void Planner::choose(Task& task, const Load& load) const {
  Method method = quickest(load, sweep_candidates(task));
  if (method.swept.empty()) {
    task.reason += ", and a sweep would be little or no quicker";
    return;
  }
  const double gain =
      double(costs_.time(load, {}).count()) / double(costs_.time(load, method).count());
  use_sweep(task, std::move(method.swept),
            fmt::format("about {:.1f} times as quick as atomic", gain));
}

void Planner::foresee(Task& task, const Load& load) {
  Method method{.swept = task.swept};
  if (task.plan == PlanName::partition) {
    const PartitionLoad found =
        measure_partitions(db_, task, task.clearing ? task.clearing->rescue : 0);
    method.at_once = task.clearing ? found : PartitionLoad{.dropped = found.dropped};
  }
  Forecast& forecast = task.forecast.emplace(costs_.forecast(load, method));
  foresee_rewrite(task, load, forecast);
  for (const auto& gains : {gains_by_schema(task, load, method), gains_by_plan(task, load)}) {
    std::ranges::copy_if(gains, std::back_inserter(forecast.gains), [&](const Gain& gain) {
      return is_quicker(gain.time, forecast.time, least_gain);
    });
  }
  std::ranges::stable_sort(forecast.gains, {}, &Gain::time);
}

void Planner::foresee_rewrite(Task& task, const Load& load, Forecast& forecast) {
  if (load.roots.share() < 0.5) return;
  const RewriteCost cost = rewrite_cost(load, task.policy->table());
  if (task.rewriting) {
    forecast.time = cost.needs.lock;
    forecast.space = cost.space;
    if (cost.needs.lock > task.rewriting->max_lock) {
      task.warnings.push_back(fmt::format(
          "the rewrite of {} may take longer than its max_lock of {}, and would then roll back",
          task.policy->table().label, format_duration(task.rewriting->max_lock)));
    }
  } else if (is_quicker(cost.needs.lock, forecast.time, least_gain) &&
             !rewrite_eligibility(db_, plan_, task, *terms_.protection).refusal) {
    forecast.gains.push_back({"`plan: rewrite`", cost.needs.lock});
  } else {
    return;
  }
  forecast.rewrite = cost.needs;
}

std::vector<Gain> Planner::gains_by_schema(const Task& task, const Load& load,
                                           const Method& method) const {
  std::vector<Gain> gains;
  const auto consider = [&](std::string change, const auto& apply) {
    Load changed = load;
    apply(changed);
    gains.push_back({std::move(change), costs_.time(changed, method)});
  };
  if (!load.is_time_indexed && task.policy->sorts_by_time()) {
    std::vector<std::string> names;
    for (const graph::End& each : task.policy->unindexed_times())
      names.push_back(graph::describe(each));
    if (!names.empty())
      consider(fmt::format("an index on {}", fmt::join(names, " and on ")),
               [](Load& changed) { changed.is_time_indexed = true; });
  }
  if (std::ranges::any_of(load.steps, &StepLoad::needs_grant)) {
    consider(fmt::format("`{}`", db_.dialect().grant_to_skip_key_checks()), [](Load& changed) {
      for (StepLoad& step : changed.steps) step.has_foreign_key &= !step.needs_grant;
    });
  }
  for (std::size_t i = 0; i < load.steps.size(); ++i) {
    const std::string far = graph::describe(load.steps[i].step->far());
    if (!load.steps[i].is_indexed) {
      consider("an index on " + far, [&](Load& changed) { changed.steps[i].is_indexed = true; });
    }
    if (load.steps[i].has_foreign_key && !db_.dialect().traits().loose_types) {
      consider("a link in place of the foreign key on " + far,
               [&](Load& changed) { changed.steps[i].has_foreign_key = false; });
    }
  }
  return gains;
}

std::vector<Gain> Planner::gains_by_plan(const Task& task, const Load& load) {
  std::vector<Gain> gains;
  if (task.plan != PlanName::atomic) gains.push_back({"`plan: atomic`", costs_.time(load, {})});
  const Method sweep = quickest(load, sweep_candidates(task));
  if (!sweep.swept.empty()) {
    gains.push_back(
        {fmt::format("the sweep plan{}{}",
                     task.policy->config().ids_reused ? ", with `ids_reused: false`" : "",
                     terms_.can_keep_keys ? "" : ", after `sexton install`"),
         costs_.time(load, sweep)});
  }
  if (!eligibility_for_partitions(task).clearing) return gains;
  const std::int64_t rescue = db_.layout()->can_rescue() ? advised_rescue : 0;
  const PartitionLoad at_once = measure_partitions(db_, task, rescue);
  gains.push_back({at_once.survivors > 0 ? fmt::format("`plan: partition`, `rescue: {}`", rescue)
                                         : "`plan: partition`",
                   costs_.time(load, {.at_once = at_once})});
  return gains;
}

}  // namespace sexton::retention
