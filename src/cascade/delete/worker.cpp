#include "cascade/delete/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace sexton::cascade {
namespace {

using namespace std::chrono_literals;

// A quick batch that takes this long has probably met a tree far above `batch.max_tree`.
Duration statement_limit(Duration batch_time) {
  return std::max<Duration>(batch_time * 10, 10s);
}

// When a run is stopped or out of time, a batch that has taken longer than this is rolled back.
constexpr Duration time_to_end_a_batch = 2s;

// After this many timeouts, statements are taken to be slow here, and batches count leaves first.
constexpr int most_timeouts = 2;

Cause too_large(const BatchContext& work) {
  return {.text = fmt::format("its tree has more than {} rows: raise batch.max_tree, or run "
                              "`sexton install` so that it can go in pieces",
                              work.settings.max_tree),
          .may_lift = work.plan.blocks_can_lift,
          .too_large = true};
}

}  // namespace

std::optional<Worker::Sample> Worker::run(BatchTask& batch_task, sql::Rows candidates) {
  batch_task_ = &batch_task;
  was_interrupted_ = false;
  todo_.clear();
  todo_.push_back(
      {std::move(candidates), timeouts_ < most_timeouts ? BatchMode::quick : BatchMode::measured});
  std::optional<Sample> sample;
  for (bool first = true; !todo_.empty() && work_.run_control.admit(); first = false) {
    Attempt attempt = std::move(todo_.back());
    todo_.pop_back();
    try {
      const Sample whole = transact(attempt);
      if (first) sample = whole;
    } catch (const Halted& halted) {
      work_.run_control.halt(halted.why);
    } catch (const Overflow&) {
      if (attempt.candidates.size() > 1) sample = {.too_large = true};
      attempt.mode = std::max(attempt.mode, BatchMode::measured);
      narrow(std::move(attempt), too_large(work_));
    } catch (const sql::Failure& failure) {
      if (failure.cause() == sql::Cause::timed_out) sample = {.too_large = true};
      was_interrupted_ |=
          failure.cause() == sql::Cause::contended || failure.cause() == sql::Cause::disconnected;
      recover(std::move(attempt), failure);
    }
  }
  return sample;
}

Worker::Sample Worker::transact(const Attempt& attempt) {
  const Duration started = work_.run_control.now();
  const bool needs_limit = attempt.mode == BatchMode::quick && !work_.dry_run &&
                           std::ranges::any_of(work_.plan.families, &Family::leaf);
  FencedWrite how{{.read_only = work_.dry_run,
                   .lock_wait = work_.settings.lock_wait,
                   .statement_limit = needs_limit ? statement_limit(*work_.settings.time) : 0s,
                   .keys_handled = work_.plan.keys_handled,
                   .defers_checkpoint = true}};
  Outcome outcome;
  std::unique_lock<std::mutex> turn;
  bool is_committing = false;
  how.commit = [&](sql::Transaction& tx) {
    is_committing = true;
    outcome.copy ? outcome.copy->commit(tx) : tx.commit();
  };
  how.reader = work_.fence_reader;
  try {
    write_fenced(db_, work_.fence, how, [&](sql::Transaction& tx) {
      Batch batch{
          tx,           work_.plan,   work_.counted_rows, work_.archiver, work_.settings.max_tree,
          attempt.mode, work_.dry_run};
      batch.between_levels = [&] {
        if (work_.run_control.now() - started > time_to_end_a_batch)
          work_.run_control.throw_if_ended();
      };
      outcome = batch_task_->run(batch, attempt.candidates);
      if (work_.fence != nullptr && total(outcome.counts) > 0) work_.fence->check_plan(tx);
      turn = work_.run_control.turn_to_commit();
      work_.run_control.allow(total(outcome.counts));
    });
  } catch (const sql::Failure& failure) {
    const bool may_have_committed = is_committing && failure.cause() == sql::Cause::disconnected;
    if (!may_have_committed || !took_effect(outcome, failure)) throw;
  }
  const Sample sample{total(outcome.counts), work_.run_control.now() - started};
  work_.counted_rows.record(std::move(outcome.entries), outcome.counts);
  work_.run_control.detail(fmt::format("batch of {} candidates: {} rows in {} ms",
                                       attempt.candidates.size(), sample.rows, sample.took / 1ms));
  work_.run_control.finished(started, total(outcome.counts), outcome.roots);
  for (const KeptRoots& each : outcome.staying) batch_task_->stay(each);
  work_.totals.add(outcome, sample.took);
  // The checkpoint is part of the rest after a batch. If the application wrote during it, the rest
  // starts again, since the log can be reused only after a checkpoint that has caught up.
  if (db_.checkpoint()) work_.run_control.finished(started, 0, 0);
  return sample;
}

bool Worker::took_effect(const Outcome& outcome, const sql::Failure& failure) {
  if (work_.dry_run || total(outcome.counts) == 0) return false;
  work_.run_control.back_off(failure);
  bool gone = false;
  const bool known = work_.run_control.persist([&] {
    sql::Transaction tx(db_, {.lock_wait = work_.settings.lock_wait});
    gone = batch_task_->took_effect(tx, outcome);
  });
  if (!known) work_.run_control.notice("the last batch may have committed, but is not counted");
  return gone;
}

void Worker::recover(Attempt attempt, const sql::Failure& failure) {
  switch (failure.cause()) {
    case sql::Cause::rejected:
    case sql::Cause::duplicate:
      if (work_.dry_run) throw sql::Failure(failure);
      narrow(std::move(attempt), {fmt::format("the database refused: {}", failure.what())});
      return;
    case sql::Cause::timed_out:
      if (attempt.mode != BatchMode::quick && attempt.candidates.size() == 1)
        throw sql::Failure(failure);
      ++timeouts_;
      if (std::exchange(attempt.mode, std::max(attempt.mode, BatchMode::measured)) ==
          BatchMode::quick)
        break;
      narrow(std::move(attempt), {});
      return;
    case sql::Cause::contended:
      work_.run_control.back_off(failure);
      // Where there is a single writer, no particular row causes the contention.
      if (db_.dialect().traits().single_writer || work_.dry_run) break;
      if (std::exchange(attempt.mode, BatchMode::skip_locked) != BatchMode::skip_locked) break;
      narrow(std::move(attempt), locked_by_others());
      return;
    case sql::Cause::disconnected:
      work_.run_control.back_off(failure);
      break;
    default:
      throw sql::Failure(failure);
  }
  todo_.push_back(std::move(attempt));
}

// Tries each half on its own. A lone root stays, for `cause`.
void Worker::narrow(Attempt attempt, Cause cause) {
  const sql::Rows& rows = attempt.candidates;
  if (rows.size() == 1) {
    batch_task_->stay(KeptRoots{std::move(cause), std::move(attempt.candidates)});
    return;
  }
  const std::size_t half = rows.size() / 2;
  todo_.push_back({rows.slice(half, rows.size() - half), attempt.mode});
  todo_.push_back({rows.slice(0, half), attempt.mode});
}

}  // namespace sexton::cascade
