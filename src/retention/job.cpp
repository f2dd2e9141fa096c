#include "retention/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "archive/archive.h"
#include "cascade/plan/plan_builder.h"
#include "graph/conditions.h"
#include "graph/embedded_ids.h"
#include "graph/names.h"
#include "retention/kept_rows.h"
#include "retention/planning/advice.h"
#include "retention/planning/outline.h"
#include "retention/planning/planner.h"
#include "retention/run.h"
#include "retention/stale_policies.h"
#include "retention/vacuum.h"
#include "sql/inspector.h"
#include "store/sweeps.h"
#include "targets/dispatcher.h"
#include "targets/retention_deliveries.h"
#include "throttle/throttles.h"

namespace sexton::retention {
namespace {

// A scan restarts from the oldest row after a thousand times as long as that last took, or an hour.
// Reading past dead rows then takes about a thousandth of the time, and no row waits long.
constexpr int time_per_start_over = 1000;
constexpr Duration longest_bound = std::chrono::hours(1);

// A scan may start where the last run ended only if a row that it has passed seldom expires later.
bool can_resume_scan(const Task& task, const std::deque<Policy>& all) {
  return task.walk == Walk::by_time && task.policy->cutoff() && task.roots->keep_rules.empty() &&
         task.policy->rivals_among(all).empty();
}

// Without the events, other services would keep their rows for ever.
void check_announced(const config::Config& config, const sql::Catalog& catalog,
                     const cascade::Plan& plan, const erasure::Installation* installation) {
  if (!config.stream) return;
  for (const config::Entity& entity : config.entities) {
    if (!entity.is_owned()) continue;
    if (installation != nullptr && installation->publisher &&
        installation->publisher->covers(entity.name))
      continue;
    const sql::Table& table = graph::find_table(catalog, *entity.table, entity.place);
    for (const cascade::Node& node : plan.nodes) {
      if (node.only_redacts || !graph::overlaps(node.relation, {&table})) continue;
      throw config.stream->place.error(
          fmt::format(
              "retention would delete entity \"{}\", of which other services must be notified",
              entity.name),
          "run `sexton install` first");
    }
  }
}

// Such a value may name a row that the run deletes. It may also name a held parent of its own row.
std::vector<std::string> unreadable_values(sql::Connection& db, const cascade::Plan& plan,
                                           bool has_holds) {
  std::vector<sql::Relation> referred;
  for (const cascade::Node& node : plan.nodes) {
    const auto is_embedded = [](const cascade::Step& step) { return bool(step.far().embedded_id); };
    if (std::ranges::any_of(node.steps, is_embedded) ||
        std::ranges::any_of(node.holders, is_embedded))
      referred.push_back(node.relation);
    for (const graph::Link& link : plan.graph->links) {
      if (has_holds && link.from.embedded_id && link.action == graph::Action::remove &&
          graph::overlaps(link.from.relation, node.relation))
        referred.push_back(link.to.relation);
    }
  }
  if (referred.empty()) return {};
  sql::Transaction tx(db, {.read_only = true});
  return graph::unreadable_values(tx, *plan.graph, referred);
}

}  // namespace

struct Job::State {
  config::Config config;  // without its stale parts
  Request request;
  cascade::Env env;
  std::unique_ptr<sql::Connection> db;
  sql::Catalog catalog;
  Instant now;  // by the database's clock
  graph::Graph graph;
  std::optional<cascade::Protection> protection;
  std::unique_ptr<erasure::Installation> installation;
  std::optional<store::Store> sweeps;
  std::deque<Policy> policies;
  std::vector<const Policy*> running;
  std::optional<const cascade::Plan> plan;  // replaced whole if it becomes outdated
  std::vector<Task> tasks;
  Outline outline;
  std::unique_ptr<cascade::Throttle> throttle;
  std::unique_ptr<cascade::Archiver> archiver;
  std::optional<cascade::LoadReading> first_load;
  bool may_rewrite = true;
  Report so_far;
  StalePolicies stale;  // with only the policies that were asked for

  void bind_policies();
  void make_plan();
  void plan_tasks();
  void choose_plans();
  void make_sweep_table();
  void move_bounds(const Run& run);
  Backlog* backlog_of(const Task& task) const;
  Run::Options options(bool dry_run) const;
  cascade::RunControl::Rules rules(bool dry_run, Duration spent) const;
  Report pass(const Run::Options& options, Duration spent);
  Report delete_all(Duration spent);
};

void Job::State::bind_policies() {
  {
    sql::Transaction tx(*db, {.read_only = true});
    catalog = tx.inspector().catalog();
    now = tx.inspector().now();
  }
  const auto is_wanted = [&](const std::string& name) {
    return request.policies.empty() || std::ranges::count(request.policies, name) > 0;
  };
  stale = set_aside_stale_parts(config, catalog, *db);
  std::erase_if(stale.stopped, [&](const auto& each) { return !is_wanted(each.first); });
  graph = graph::build(config, catalog, db->dialect());
  graph::check_conditions(*db, config, catalog);
  for (const config::Policy& each : config.retention) {
    const Policy& policy = policies.emplace_back(*db, config, catalog, each, now);
    check_redacted_columns(policy, graph);
    if (is_wanted(each.name) && !stale.stopped.contains(each.name)) running.push_back(&policy);
  }
  sort_for_running(running);
  if (running.empty() && !stale.stopped.empty()) throw stale.stopped.begin()->second;
}

void Job::State::make_plan() {
  graph::Relations tables;
  for (const Policy* policy : running) tables.push_back(policy->relation());
  const std::optional<store::Store> own =
      store::find_store(catalog, db->dialect(), graph::schemas_of(tables));
  protection.emplace(*db, config, catalog, graph,
                     cascade::Protection::Request{.roots = tables,
                                                  .own = own,
                                                  .lease = env.lease,
                                                  .dry_run = request.dry_run,
                                                  .open_hold_feed = env.open_hold_feed});
  installation = erasure::Installation::open(*db, config, catalog, own);
  std::vector<const cascade::KeepRule*> keep_rules = protection->keep_rules();
  for (const Policy& policy : policies) {
    if (policy.redaction() == nullptr) keep_rules.push_back(&policy);
  }
  cascade::PlanBuilder builder(graph, roots_of(running, policies), keep_rules,
                               db->dialect().traits());
  if (protection->fence().fires_captures()) builder.keep_foreign_key_checks();
  if (installation) installation->plan_announcements(catalog, builder);
  if (!request.dry_run) check_announced(config, catalog, builder.draft(), installation.get());
  archiver = targets::plan_deliveries(
      archive::plan_archive(*db, config, catalog, builder, request.dry_run), config, catalog,
      builder, installation ? &installation->store : nullptr, request.dry_run);
  builder.rehearse(*db, request.dry_run);
  plan.emplace(builder.finish());
  plan_tasks();
  choose_plans();
}

void Job::State::plan_tasks() {
  tasks.clear();
  sql::Transaction tx(*db, {.read_only = true});
  for (std::size_t i = 0; i < running.size(); ++i) {
    const Policy& policy = *running[i];
    const cascade::Roots& roots = plan->roots[i];
    const cascade::Family& family = plan->family_of(plan->nodes[roots.node]);
    const std::int64_t all = tx.inspector().estimate(roots.relation, sql::all_of({}));
    std::int64_t expired = tx.inspector().estimate(roots.relation, roots.condition);
    expired =
        std::max<std::int64_t>(std::min(expired, all - policy.config().keep_newest.value_or(0)), 0);
    const bool scans =
        family.address == sql::Address::Kind::content || !roots.keep_rules.empty() ||
        std::ranges::any_of(missing_indexes(*plan, policy, roots), &NeededIndex::for_each_batch);
    tasks.push_back({&policy, &roots, &family, expired,
                     choose_walk(policy, family, tx.dialect().traits(), expired, all), scans});
  }
}

void Job::State::choose_plans() {
  store::Names schemas;
  for (const Policy& policy : policies) schemas.push_back(policy.table().schema);
  sweeps = store::find_sweep_store(catalog, db->dialect(), schemas);
  const Run::Options real = options(false);
  Planner planner(*db, *plan,
                  {.forced = request.plan,
                   .batch = real.batch,
                   .max_rate = real.max_rate,
                   .can_keep_keys = sweeps.has_value(),
                   .protection = &*protection,
                   .forecasts = request.dry_run,
                   .may_rewrite = may_rewrite,
                   .max_lock = request.max_lock});
  for (Task& task : tasks) {
    planner.decide(task);
    if (request.bounds == nullptr || !can_resume_scan(task, policies)) continue;
    const auto bound = request.bounds->find(task.policy->config().name);
    if (bound != request.bounds->end() && now < bound->second.start_over_at) {
      task.from = bound->second.cutoff;
    }
  }
}

// `retain` works with no `sexton install`, so a sweep that was asked for makes its own table.
void Job::State::make_sweep_table() {
  if (sweeps || std::ranges::all_of(tasks, [](const Task& task) { return task.swept.empty(); }))
    return;
  try {
    sql::Transaction tx(*db);
    const store::Store store(db->dialect(), db->dialect().state_dialect().default_home(tx));
    store::create_sweep_table(tx, store);
    tx.commit();
    sweeps = store;
  } catch (const sql::Failure& failure) {
    if (failure.cause() != sql::Cause::denied) throw;
    throw Error(ErrorKind::usage,
                fmt::format("the sweep plan needs the table sexton_sweep: {}", failure.what()),
                "run `sexton install` as a role that may create tables, and grant this one SELECT, "
                "INSERT and DELETE on sexton_sweep");
  }
}

void Job::State::move_bounds(const Run& run) {
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (!can_resume_scan(tasks[i], policies)) continue;
    Bound& bound = (*request.bounds)[tasks[i].policy->config().name];
    bound.cutoff = *tasks[i].policy->cutoff();
    if (tasks[i].from) continue;
    bound.start_over_at =
        now + std::min(run.time_to_first_wave(i) * time_per_start_over, longest_bound);
  }
}

// Only the agent remembers its earlier runs.
Backlog* Job::State::backlog_of(const Task& task) const {
  if (request.bounds == nullptr) return nullptr;
  return &(*request.bounds)[task.policy->config().name].backlog;
}

Run::Options Job::State::options(bool dry_run) const {
  const sql::Traits& traits = db->dialect().traits();
  Run::Options options{.batch = cascade::batch_settings(config, request.limits, traits),
                       .dry_run = dry_run,
                       .protection = &*protection,
                       .installation = installation.get(),
                       .sweeps = sweeps ? &*sweeps : nullptr};
  if (dry_run) return options;
  const cascade::RunControl::Rules limits = rules(false, {});
  options.max_rate = limits.max_rate;
  if (traits.single_writer) return options;
  options.workers = request.limits.workers.value_or(1);
  options.pacing = pacing_for(config, request.limits);
  if (!options.pacing) return options;
  options.pacing->earlier = first_load;
  for (const Task& task : tasks) {
    options.pacing->expected_roots += task.estimated_roots;
    if (const Backlog* backlog = backlog_of(task))
      options.pacing->ignores_others |= backlog->is_growing();
  }
  return options;
}

// Throttles are for writes, so a count goes at full speed.
cascade::RunControl::Rules Job::State::rules(bool dry_run, Duration spent) const {
  cascade::RunControl::Rules rules;
  if (!dry_run) {
    rules = cascade::rules_for(config, request.limits, db->dialect().traits(), throttle.get());
  }
  if (request.limits.max_time) rules.max_time = *request.limits.max_time - spent;
  return rules;
}

Report Job::State::pass(const Run::Options& options, Duration spent) {
  cascade::RunControl run_control(env, rules(options.dry_run, spent));
  std::int64_t expected = 0;
  for (const Task& task : tasks) expected += task.estimated_roots;
  run_control.expect_roots(expected);
  Run run(*plan, tasks, *db, env, run_control, archiver.get(), options);
  std::optional<VacuumRunner> vacuum_runner;
  if (!options.dry_run && config.vacuum && db->vacuum() != nullptr) {
    vacuum_runner.emplace(run.worker_pool(), *plan, run_control, env.stop).before();
  }
  const Duration started = run_control.now();
  Duration vacuuming{};
  try {
    run.go([&](const Counts& dead) {
      const Duration began = run_control.now();
      if (vacuum_runner) vacuum_runner->after(dead);
      vacuuming = run_control.now() - began;
    });
  } catch (const Error& error) {
    if (!options.dry_run) so_far = run.report();
    // A usage error promises that nothing was changed, so after a change it becomes a failure.
    if (error.kind() != ErrorKind::usage || total(so_far.tables) == 0) throw;
    throw Error(ErrorKind::failed, error.what(), error.hint());
  }
  Report report = run.report();
  report.delete_time = run_control.now() - started - vacuuming;
  if (request.bounds != nullptr && !options.dry_run && !report.halt) move_bounds(run);
  if (options.dry_run == request.dry_run && !report.halt)
    report.kept = count_kept_rows(*db, run_control, tasks, policies, options.dry_run);
  for (const Task& task : tasks) {
    if (Backlog* backlog = backlog_of(task)) {
      backlog->ended(now, run_control.now() - started, report.halt == cascade::Halt::max_time);
    }
  }
  if (!options.dry_run && installation) {
    const auto time_left = rules(true, spent + run_control.now() - started).max_time;
    std::ranges::move(targets::deliver_queued(config, env, *db, installation->store, time_left),
                      std::back_inserter(report.warnings));
  }
  if (!vacuum_runner) return report;
  report.vacuum = vacuum_runner->lines();
  report.vacuum_time = vacuum_runner->time();
  return report;
}

// A first hold or pending deletion needs a new plan. The user is not asked again, since that plan
// can only delete less.
Report Job::State::delete_all(Duration spent) {
  const Duration started = env.clock.elapsed() - spent;
  make_sweep_table();
  for (const Task& task : tasks) {
    if (Backlog* backlog = backlog_of(task)) backlog->began(now, task.estimated_roots);
  }
  Report report = pass(options(false), spent);
  // What outdated a plan may be gone when the next is made, and may then come again.
  constexpr int most_new_plans = 10;
  for (int plans = 0; plans < most_new_plans && report.halt == cascade::Halt::outdated &&
                      protection->fence().has_met_protected_rows();
       ++plans) {
    const Report earlier = std::move(report);
    const cascade::Limits limits = request.limits;
    if (limits.max_rows) *request.limits.max_rows -= total(earlier.tables);
    try {
      archiver.reset();
      make_plan();
      report = pass(options(false), env.clock.elapsed() - started);
    } catch (const Error& error) {
      so_far.add_earlier(earlier);
      throw Error(ErrorKind::failed, error.what(), error.hint());
    }
    request.limits = limits;
    report.add_earlier(earlier);
  }
  return report;
}

Job::Job(const config::Config& config, Request request, cascade::Env env)
    : state_(new State{config, std::move(request), std::move(env)}) {
  State& job = *state_;
  job.db = job.env.connect();
  if (!job.request.dry_run) job.first_load = cascade::read_load(*job.db, job.env.clock.elapsed());
  job.bind_policies();
  // The agent locks whole tables only in its first run of a policy, however that ends.
  if (Bounds* bounds = job.request.bounds) {
    for (const Policy* policy : job.running)
      job.may_rewrite &= bounds->try_emplace(policy->config().name).second;
  }
  job.throttle = throttle::make_throttle(config.throttle, config.folder, job.env);
  job.make_plan();
  job.outline = outline_of(*job.plan, job.tasks, job.db->dialect());
  std::ranges::copy(job.protection->warnings(), std::back_inserter(job.outline.warnings));
  std::ranges::copy(unreadable_values(*job.db, *job.plan, job.protection->has_holds()),
                    std::back_inserter(job.outline.warnings));
  std::ranges::copy(job.stale.warnings, std::back_inserter(job.outline.warnings));
  job.so_far = {.dry_run = job.request.dry_run, .tables = no_counts(*job.plan)};
}

Job::~Job() = default;

const Outline& Job::outline() const {
  return state_->outline;
}

const std::map<std::string, Error>& Job::stopped_policies() const {
  return state_->stale.stopped;
}

Report Job::estimate() {
  sql::Transaction tx(*state_->db, {.read_only = true});
  return {.dry_run = true,
          .estimated = true,
          .tables = estimate_counts(tx, *state_->plan, state_->tasks)};
}

Report Job::run() {
  State& job = *state_;
  const std::optional<std::int64_t> max_rows = job.request.limits.max_rows;
  if (!max_rows) {
    return job.request.dry_run ? job.pass(job.options(true), {}) : job.delete_all({});
  }

  const Duration started = job.env.clock.elapsed();
  Run::Options counting = job.options(true);
  counting.enough_rows = max_rows;
  Report counted = job.pass(counting, {});
  if (total(counted.tables) > *max_rows) {
    throw Error(ErrorKind::refused,
                fmt::format("this job would change at least {} rows, more than --max-rows {}",
                            total(counted.tables), *max_rows),
                "nothing was deleted; check the policy with --dry-run, or raise the limit");
  }
  if (job.request.dry_run) return counted;
  if (counted.halt) {
    return {.halt = counted.halt, .tables = no_counts(*job.plan)};
  }
  return job.delete_all(job.env.clock.elapsed() - started);
}

Report Job::so_far() const {
  return state_->so_far;
}

}  // namespace sexton::retention
