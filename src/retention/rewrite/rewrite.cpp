#include "retention/rewrite/rewrite.h"

#include <fmt/core.h>

#include <algorithm>

#include "retention/planning/costs.h"

namespace sexton::retention {
namespace {

// Whether anything but their age can keep roots from going, which a sample would not show.
bool may_spare_roots(const sql::Rewriting& rewriting) {
  return std::ranges::any_of(rewriting.members, [](auto& each) { return bool(each.keeps); }) ||
         std::ranges::any_of(rewriting.references, [](const sql::Rewriting::Reference& each) {
           return each.effect != sql::Rewriting::Reference::Effect::remove;
         });
}

const sql::Rewriting& rewriting_of(const Task& task) {
  ensure(task.rewriting.has_value(), "the task has been planned as a rewrite");
  return *task.rewriting;  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace

Rewrite::Rewrite(const cascade::BatchContext& work, sql::Connection& db, const Task& task,
                 TruncationReport& report, const StopFlag& stop)
    : work_(work),
      db_(db),
      task_(task),
      rewriting_(rewriting_of(task)),
      report_(report),
      throw_if_stopped_([&stop] {
        if (stop) throw cascade::Halted(cascade::Halt::interrupted);
      }) {}

void Rewrite::go() {
  if (has_mostly_expired()) {
    attempt();
    work_.run_control.retry_while_locked([&] { return cause_ && cause_->locked; },
                                         [&] { attempt(); });
  }
  if (failure_ && failure_->cause() == sql::Cause::timed_out) throw too_slow();
  if (failure_) throw refusal(failure_->what(), failure_->hint());
  if (cause_ && cause_->locked) {
    throw refusal("other transactions kept its tables in use",
                  "run it again at a quieter time, or raise batch.lock_wait");
  }
  if (cause_) throw refusal(cause_->text, {});
  if (cleared_.roots > 0) return;
  report_.lines.push_back(fmt::format("{} was not rewritten, since most of its rows stay",
                                      task_.policy->table().label));
}

// Nothing is locked for a job that will then go in batches.
bool Rewrite::has_mostly_expired() {
  const sql::Table& table = task_.policy->table();
  sql::PartitionSample found;
  work_.run_control.insist([&] {
    sql::Transaction tx(db_, {.read_only = true});
    sql::Layout& layout = *db_.layout();
    const sql::Partition whole{
        .table = &table, .member = &table, .bytes = layout.footprint(tx, table).rows};
    found = layout.sample(tx, whole, rewriting_.expired);
  });
  if (found.has_mostly_expired() && may_spare_roots(rewriting_)) found = rehearse();
  return found.has_mostly_expired();
}

sql::PartitionSample Rewrite::rehearse() {
  sql::PartitionSample found;
  try {
    work_.run_control.insist([&] {
      sql::Transaction tx(db_, {.read_only = true});
      found = db_.layout()->rewriter()->rehearse(tx, rewriting_, throw_if_stopped_);
    });
  } catch (const sql::Failure& failure) {
    if (!failure.is_refusal()) throw;
    throw refusal(failure.what(), {});
  }
  return found;
}

void Rewrite::attempt() {
  sql::Rows candidate;
  candidate.add(sql::Value::integer(0).cell());
  cause_.reset();
  const std::int64_t batches = work_.totals.batches;
  cascade::Worker(work_, db_).run(*this, candidate);
  if (work_.totals.batches > batches && cleared_.roots > 0) {
    report_.add(cleared_);
    const auto locked =
        std::chrono::ceil<std::chrono::milliseconds>(work_.run_control.now() - locked_at_);
    report_.lines.push_back(fmt::format("held the locks for {}", format_duration(locked)));
  }
  if (const auto halt = work_.run_control.halted()) throw cascade::Halted(*halt);
}

cascade::Outcome Rewrite::run(const cascade::Batch& batch, const sql::Rows& candidates) {
  locked_at_ = work_.run_control.now();
  try {
    cleared_ = db_.layout()->rewriter()->rewrite(batch.tx, rewriting_, throw_if_stopped_);
  } catch (const sql::Failure& failure) {
    // The server ends the session of a client that stalls past the limit.
    const bool is_over = work_.run_control.now() - locked_at_ >= rewriting_.max_lock;
    const bool is_lost = failure.cause() == sql::Cause::disconnected;
    if (failure.cause() == sql::Cause::contended || (is_lost && !is_over)) throw;
    failure_ = is_lost ? sql::Failure(sql::Cause::timed_out, failure.what()) : failure;
    throw sql::Failure(sql::Cause::rejected, failure.what());
  }
  cascade::Outcome outcome{.roots = cleared_.roots, .witnesses = candidates};
  for (const sql::Cleared::Emptied& each : cleared_.emptied)
    outcome.counts[each.table->label].deleted = each.expired;
  return outcome;
}

// The lost transaction held the table's lock, so this waits for it. At least half of the rows were
// to go, which the writes since then cannot hide.
bool Rewrite::took_effect(sql::Transaction& tx, const cascade::Outcome& /*outcome*/) {
  const sql::Cleared::Emptied& roots = cleared_.emptied.front();
  const sql::Rows rows =
      tx.query(sql::Sql("SELECT count(*) FROM {}", tx.dialect().relation({roots.table})));
  return rows.at(0, 0).integer() <= roots.rescued + roots.expired / 2;
}

void Rewrite::stay(const cascade::KeptRoots& staying) {
  cause_ = staying.cause;
}

Error Rewrite::refusal(std::string_view why, std::string hint) const {
  return {ErrorKind::refused,
          fmt::format("policy \"{}\": {} was not rewritten, and is as it was: {}",
                      task_.policy->config().name, task_.policy->table().label, why),
          hint.empty() ? "use `--plan atomic`, which deletes in batches" : std::move(hint)};
}

// Finding the survivors is timed here, with no lock. Putting them back can only be estimated.
Error Rewrite::too_slow() {
  using std::chrono::ceil;
  const Duration started = work_.run_control.now();
  rehearse();
  const Duration reading = work_.run_control.now() - started;
  const Duration writing =
      rewrite_cost(measure_load(db_, work_.plan, task_), task_.policy->table()).writing;
  const Duration needed = std::max(reading + writing, rewriting_.max_lock * 3 / 2);
  const Duration shown = needed < std::chrono::seconds(2)
                             ? Duration(ceil<std::chrono::milliseconds>(needed))
                             : Duration(ceil<std::chrono::seconds>(needed));
  return refusal(fmt::format("it would need its locks for about {}, and max_lock is {}",
                             format_duration(shown), format_duration(rewriting_.max_lock)),
                 fmt::format("if the application can wait that long, raise max_lock to {}; or use "
                             "`--plan atomic`, which deletes in batches",
                             format_duration(ceil<std::chrono::seconds>(needed * 2))));
}

}  // namespace sexton::retention
