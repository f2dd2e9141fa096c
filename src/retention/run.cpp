#include "retention/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cascade/plan/statements.h"
#include "retention/partition/partitions.h"
#include "retention/planning/outline.h"
#include "retention/rewrite/rewrite.h"

namespace sexton::retention {
namespace {

constexpr std::int64_t smallest_wave = 10'000;
constexpr std::int64_t largest_wave = 50'000;

// More locked roots than this are not worth remembering: the next run will find them.
constexpr std::size_t locked_roots_kept = 100'000;

const erasure::DeletionPublisher* publisher_of(const Run::Options& options) {
  if (options.installation == nullptr || options.dry_run) return nullptr;
  return options.installation->purge_state->publisher;
}

bool reads_dependents(const cascade::Plan& plan, const cascade::Roots& roots) {
  return std::ranges::any_of(plan.nodes[roots.node].steps, [&](const cascade::Step& step) {
    return !plan.families[step.family].leaf;
  });
}

}  // namespace

Run::Run(const cascade::Plan& plan, const std::vector<Task>& tasks, sql::Connection& db,
         const cascade::Env& env, cascade::RunControl& run_control, cascade::Archiver* archiver,
         const Options& options)
    : tasks_(tasks),
      db_(db),
      stop_(env.stop),
      connect_(env.connect),
      run_control_(run_control),
      options_(options),
      counted_rows_(plan, options.dry_run),
      work_{plan,
            run_control,
            counted_rows_,
            totals_,
            archiver,
            options.batch,
            options.dry_run,
            options.dry_run ? nullptr : &options.protection->fence()},
      pacer_(options.pacing ? std::make_unique<cascade::Pacer>(run_control, *options.pacing)
                            : nullptr),
      worker_pool_(work_, db, env.connect, options.workers, pacer_.get()),
      sweeper_(work_, worker_pool_, options.sweeps,
               cascade::aims_for(options.batch, options.max_rate), publisher_of(options),
               *options.protection),
      left_(tasks.size()) {}

void Run::go(const std::function<void(const Counts&)>& vacuum) {
  const bool is_through = unless_halted([&] { sweeper_.resume(); }) && take_tasks();
  Counts dead = totals_.counts;
  for (const TruncationReport* each : {&partitions_, &rewrites_}) {
    for (const auto& [label, rows] : each->rows) dead[label].deleted -= rows.deleted;
  }
  vacuum(dead);
  finished_ = is_through && unless_halted([&] { sweeper_.finish(); });
  worker_pool_.shrink();
}

bool Run::take_tasks() {
  // Where each root restricts the one before it, the last must go first, so the passes alternate
  // their direction.
  for (bool backwards = false, any = true; any; backwards = !backwards) {
    any = false;
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      if (!is_due(task)) continue;
      any = true;
      pass(tasks_[task], backwards, left_[task]);
      if (!left_[task].finished) return false;
    }
  }
  return true;
}

bool Run::unless_halted(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const cascade::Halted& halted) {
    run_control_.halt(halted.why);
    return false;
  }
}

bool Run::is_due(std::size_t task) const {
  const Left& left = left_[task];
  const auto may_lift = [](const auto& entry) { return entry.second.may_lift; };
  return !left.finished ||
         (total(totals_.counts) != left.rows_then && std::ranges::any_of(left.blocked, may_lift));
}

bool Run::must_end() const {
  return run_control_.halted() ||
         (options_.enough_rows && total(totals_.counts) > *options_.enough_rows);
}

void Run::pass(const Task& task, bool backwards, Left& left) {
  const std::string& name = task.policy->config().name;
  run_control_.set_activity(
      fmt::format("{}policy \"{}\"", options_.dry_run ? "counting for " : "", name));
  const bool rewrites = task.rewriting && !options_.dry_run && !left.finished;
  left = {.rows_then = total(totals_.counts)};
  std::optional<erasure::LargeTreePurge> large_trees;
  if (can_go_in_chunks(task)) {
    large_trees.emplace(work_, db_,
                        erasure::LargeTreePurge::Reason{*task.roots, task.policy->title()},
                        *options_.installation->purge_state, options_.max_rate);
    // First, since any plan could take what is left of one, and its key could then be used again.
    if (!options_.dry_run && !unless_halted([&] { large_trees->resume(); })) return;
  }
  if (rewrites && !unless_halted([&] { Rewrite(work_, db_, task, rewrites_, stop_).go(); })) return;
  std::optional<Partitions> partitions;
  if (task.plan == config::PlanName::partition && !options_.dry_run) {
    partitions.emplace(work_, worker_pool_, task, partitions_, stop_, connect_);
    if (!unless_halted([&] { partitions->clear(); })) return;
  }
  take_roots(task, backwards, large_trees ? &*large_trees : nullptr, left);
  left.finished = left.finished && unless_halted([&] {
                    sweeper_.walk(true);
                    if (partitions) partitions->drop();
                  });
}

void Run::take_roots(const Task& task, bool backwards, erasure::LargeTreePurge* large_trees,
                     Left& left) {
  Scan scan(*task.policy, *task.roots, *task.family, task.walk, backwards);
  if (task.from) scan.start_at(*task.from);
  cascade::BatchSizer::Aims aims = cascade::aims_for(options_.batch, options_.max_rate);
  aims.has_fixed_cost = task.scans_for_each_batch;
  aims.reads_dependents = reads_dependents(work_.plan, *task.roots);
  cascade::BatchSizer sizer(aims);
  DeleteRootsTask batch_task(work_, task, large_trees != nullptr, publisher_of(options_));
  batch_task.sweeper = &sweeper_;
  run_waves(task, scan, batch_task, sizer, left);
  run_control_.retry_while_locked([&] { return totals_.locked.has_value(); },
                                  [&] { retry_locked(batch_task, sizer); });
  if (totals_.locked) left.locked += std::ssize(*std::exchange(totals_.locked, {}));
  if (large_trees != nullptr && !must_end()) delete_large_trees(*large_trees, batch_task, left);
  left.finished = scan.done() && !run_control_.halted();
  if (const auto warning = scan.warning()) left.warnings.push_back(*warning);
  left.blocked = std::exchange(totals_.blocked, {});
  for (const auto& [cause, held] : left.blocked)
    left.examples[cause] = describe(task, held.examples);
}

void Run::run_waves(const Task& task, Scan& scan, DeleteRootsTask& batch_task,
                    cascade::BatchSizer& sizer, Left& left) {
  const auto read_wave = [&](sql::Connection& db, std::int64_t batch) {
    std::optional<sql::Rows> wave;
    run_control_.persist([&] { wave = scan.next(db, wave_size(task, batch)); });
    return wave;
  };
  // The workers wait for each other only when something must be done between two waves.
  const auto next_wave = [&](sql::Connection& db, std::int64_t batch) {
    const bool pauses =
        scan.done() || must_end() || totals_.has_locked_roots() || sweeper_.has_full_wave();
    return pauses ? std::nullopt : read_wave(db, batch);
  };
  for (bool is_first = true; !scan.done() && !must_end(); is_first = false) {
    const Duration started = run_control_.now();
    const std::optional<sql::Rows> wave = read_wave(db_, sizer.size());
    if (!wave) return;
    if (is_first) left.first_wave = run_control_.now() - started;
    retry_locked(batch_task, sizer);
    if (totals_.locked && totals_.locked->size() > locked_roots_kept) {
      left.locked += std::ssize(*std::exchange(totals_.locked, {}));
    }
    worker_pool_.run(batch_task, *wave, sizer, next_wave);
    if (!scan.done()) unless_halted([&] { sweeper_.walk(false); });
  }
}

void Run::retry_locked(DeleteRootsTask& batch_task, cascade::BatchSizer& sizer) {
  if (!totals_.locked || run_control_.halted()) return;
  // These batches say nothing about how long a real one takes.
  cascade::BatchSizer own = sizer;
  worker_pool_.run(batch_task, *std::exchange(totals_.locked, {}), own);
}

bool Run::can_go_in_chunks(const Task& task) const {
  return options_.installation != nullptr && task.policy->redaction() == nullptr &&
         erasure::LargeTreePurge::can_take(task.policy->table());
}

void Run::delete_large_trees(erasure::LargeTreePurge& large_trees,
                             const DeleteRootsTask& batch_task, Left& left) {
  unless_halted([&] {
    for (const cascade::KeptRoots& root : batch_task.oversized) {
      if (const auto cause = large_trees.take(root.roots)) totals_.add({*cause, root.roots});
    }
    if (!options_.dry_run) left.warnings = large_trees.close_tombstones();
  });
}

// The scan is work for the server too, so it shrinks with the batches.
std::int64_t Run::wave_size(const Task& task, std::int64_t batch) const {
  const bool sorted = task.walk == Walk::by_time && db_.dialect().traits().clustered_by_key;
  if (sorted || task.walk == Walk::by_address) return std::max(largest_sorted_wave, batch);
  // Whole batches, since a short one at the end of each wave would visit the same pages again.
  const std::int64_t roots = std::clamp(batch * 8, smallest_wave, largest_wave);
  return batch * std::max<std::int64_t>(roots / batch, 1);
}

std::vector<std::string> Run::describe(const Task& task, const sql::Rows& references) {
  const sql::Table& table = task.policy->table();
  sql::Columns columns = table.declared_key();
  if (columns.empty()) columns = {&task.policy->time().column()};
  const sql::Dialect& dialect = db_.dialect();
  const sql::Columns& identity = task.family->identity;
  const sql::Rows keys = references.columns(0, identity.size());
  sql::Rows rows;
  try {
    rows = sql::read(
        db_, cascade::statements::select(dialect, sql::match_own({&table}, identity, keys), columns,
                                         {}, sql::Lock::none));
  } catch (const sql::Failure& failure) {
    run_control_.detail(fmt::format("no examples of blocked roots: {}", failure.what()));
  }
  std::vector<std::string> examples;
  for (std::size_t row = 0; row < std::min(rows.size(), references.size()); ++row) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      sql::Cell cell = rows.at(row, i);
      const bool is_number = columns[i]->type_class == sql::TypeClass::integer;
      if (is_number && cell.storage == sql::Storage::text) cell.storage = sql::Storage::integer;
      parts.push_back(fmt::format("{} = {}", columns[i]->name, sql::show(cell)));
    }
    examples.push_back(fmt::format("{}", fmt::join(parts, " and ")));
  }
  return examples;
}

Report Run::report() const {
  Report report{
      .dry_run = options_.dry_run,
      .halt = finished_ ? std::nullopt
                        : std::optional(run_control_.halted().value_or(cascade::Halt::interrupted)),
      .tables = no_counts(work_.plan),
      .warnings = sweeper_.warnings(),
      .partitions = partitions_,
      .rewrites = rewrites_,
      .batches = totals_.batches,
      .batch_times = totals_.first_times};
  if (finished_ && sweeper_.has_left_locked_rows()) report.halt = cascade::Halt::contended;
  sexton::add(report.tables, totals_.counts);
  std::ranges::copy(totals_.last_times, std::back_inserter(report.batch_times));
  for (std::size_t i = 0; i < tasks_.size(); ++i) {
    const Policy& policy = *tasks_[i].policy;
    const std::string& label = policy.table().label;
    const Left& left = left_[i];
    for (const auto& [cause, held] : left.blocked) {
      report.blocked.push_back({label, cause, held.roots, left.examples.at(cause)});
    }
    std::ranges::copy(left.warnings, std::back_inserter(report.warnings));
    if (left.locked == 0) continue;
    if (finished_) report.halt = cascade::Halt::contended;
    report.warnings.push_back(fmt::format(
        "{} of the roots in {} stayed locked by other transactions: the next run will take them",
        left.locked, label));
  }
  return report;
}

}  // namespace sexton::retention
