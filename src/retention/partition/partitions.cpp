#include "retention/partition/partitions.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

namespace sexton::retention {

using sql::Sql;

std::vector<sql::Partition> partitions_of(sql::Transaction& tx, sql::Layout& layout,
                                          const Policy& policy, const sql::Table& table) {
  return layout.partitions(tx, table, [&](const sql::Column& key) {
    const auto time = std::ranges::find_if(
        policy.times(), [&](const TimeColumn& each) { return each.column().name == key.name; });
    const std::optional<Instant> cutoff = policy.cutoff();
    return time != policy.times().end() && cutoff ? time->past(key, *cutoff) : std::nullopt;
  });
}

// The transaction that empties one partition, with the results of its last try.
class Partitions::Attempt final : public cascade::BatchTask {
 public:
  Attempt(const cascade::BatchContext& work, const sql::Clearing& clearing,
          sql::Partition partition)
      : work_(work), clearing_(clearing), partition_(std::move(partition)) {}

  // Whether a try, or another try, may succeed.
  bool is_due() const { return !is_done_ && (!cause_ || cause_->locked); }

  // Returns false if it had to wait for a lock.
  bool make(sql::Connection& db) {
    sql::Rows candidate;
    candidate.add(sql::Value::integer(0).cell());
    layout_ = db.layout();
    cause_.reset();
    cascade::Worker worker(work_, db);
    const bool at_once = worker.run(*this, candidate).has_value();
    is_done_ = !cause_ && (at_once || !work_.run_control.halted());
    return !worker.was_interrupted();
  }

  void report_to(TruncationReport& report) const {
    if (is_done_) report.add(cleared_);
    if (!cause_) return;
    report.lines.push_back(fmt::format("{} went row by row: {}", partition_.name,
                                       cause_->locked
                                           ? "other transactions kept it in use, or have a "
                                             "snapshot from before a survivor's last change"
                                           : cause_->text));
  }

  cascade::Outcome run(const cascade::Batch& batch, const sql::Rows& candidates) override {
    try {
      cleared_ = layout_->clear(batch.tx, partition_, clearing_,
                                [&](std::int64_t rows) { work_.run_control.allow(rows); });
    } catch (const sql::Failure& failure) {
      if (failure.kind() == ErrorKind::transient) throw;
      // The batches need fewer rights, and will report an error that is not the partition's own.
      cause_ = {failure.what()};
      throw sql::Failure(sql::Cause::rejected, failure.what());
    }
    cascade::Outcome outcome{.roots = cleared_.roots, .witnesses = candidates};
    outcome.counts[partition_.table->family().label].deleted = cleared_.roots;
    for (std::size_t i = 0; i < cleared_.dependents.size(); ++i) {
      const sql::Table& table = clearing_.dependents[i].relation.table->family();
      outcome.counts[table.label].deleted += cleared_.dependents[i];
    }
    return outcome;
  }

  // The lost transaction held the partition's lock, so this waits for it.
  bool took_effect(sql::Transaction& tx, const cascade::Outcome& /*outcome*/) override {
    return tx
        .query(Sql("SELECT 1 FROM {} WHERE {} LIMIT 1", layout_->rows_of(partition_),
                   clearing_.expired))
        .empty();
  }

  void stay(const cascade::KeptRoots& staying) override {
    if (!cause_) cause_ = staying.cause;
  }

 private:
  const cascade::BatchContext& work_;
  const sql::Clearing& clearing_;
  sql::Partition partition_;
  sql::Layout* layout_ = nullptr;
  sql::Cleared cleared_;
  std::optional<cascade::Cause> cause_;
  bool is_done_ = false;
};

Partitions::Partitions(const cascade::BatchContext& work, cascade::WorkerPool& worker_pool,
                       const Task& task, TruncationReport& report, const StopFlag& stop,
                       const sql::Connector& connect)
    : work_(work),
      worker_pool_(worker_pool),
      db_(worker_pool.db()),
      layout_(*db_.layout()),
      task_(task),
      report_(report),
      stop_(stop) {
  if (layout_.can_rescue()) return;
  // MySQL changes a partition on a connection of its own, whose LOCK TABLES also locks the tables
  // that the guards write to. It would wait for a fenced transaction that had read those.
  fence_reader_ = connect();
  work_.fence_reader = fence_reader_.get();
}

std::vector<sql::Partition> Partitions::list(const sql::Table& table) {
  std::vector<sql::Partition> found;
  work_.run_control.insist([&] {
    sql::Transaction tx(db_, {.read_only = true});
    found = partitions_of(tx, layout_, *task_.policy, table);
  });
  return found;
}

void Partitions::clear() {
  if (!task_.clearing) return;
  sql::Clearing clearing = *task_.clearing;
  for (sql::Dependents& each : clearing.dependents) {
    if (!each.may_empty) continue;
    look([&](sql::Transaction& tx) {
      each.bytes = layout_.footprint(tx, *each.relation.table).rows;
    });
  }
  std::list<Attempt> attempts;
  for (const sql::Partition& partition : list(task_.policy->table())) {
    if (is_promising(partition, clearing)) attempts.emplace_back(work_, clearing, partition);
  }
  const auto any_due = [&] {
    return !work_.run_control.halted() && std::ranges::any_of(attempts, &Attempt::is_due);
  };
  const auto one_by_one = [&] {
    for (Attempt& attempt : attempts) {
      if (attempt.is_due()) attempt.make(db_);
    }
  };
  if (layout_.can_rescue()) clear_side_by_side(attempts);
  one_by_one();
  work_.run_control.retry_while_locked(any_due, one_by_one);
  for (const Attempt& attempt : attempts) attempt.report_to(report_);
  if (const auto halt = work_.run_control.halted()) throw cascade::Halted(*halt);
}

// The transactions are in each other's way unless the links let the server skip the dependents'
// other partitions. So the first wait for a lock ends this.
void Partitions::clear_side_by_side(std::list<Attempt>& attempts) {
  std::atomic<bool> is_free = true;
  std::vector<cascade::WorkerPool::PoolTask> pool_tasks;
  for (Attempt& attempt : attempts) {
    pool_tasks.emplace_back([&](cascade::WorkerPool& share) {
      if (is_free && !attempt.make(share.db())) is_free = false;
    });
  }
  worker_pool_.divide(pool_tasks);
}

bool Partitions::is_promising(const sql::Partition& partition, const sql::Clearing& clearing) {
  sql::PartitionSample sample;
  look([&](sql::Transaction& tx) { sample = layout_.sample(tx, partition, clearing.expired); });
  return sample.is_promising(clearing.rescue);
}

// A dependent's partition goes only with a partition of the same range, and first, so that a killed
// run leaves none behind. Until then a root of that time may still get new dependents.
void Partitions::drop() {
  std::vector<sql::Partition> dependents;
  for (const sql::Table* table : task_.partitioned_dependents) {
    std::ranges::copy(list(*table), std::back_inserter(dependents));
  }
  for (const sql::Partition& partition : list(task_.policy->table())) {
    if (!partition.is_past || !is_empty(partition)) continue;
    bool are_gone = true;
    for (const sql::Partition& each : dependents) {
      if (each.is_past && each.range == partition.range && is_empty(each)) are_gone &= drop(each);
    }
    if (are_gone) drop(partition);
  }
}

bool Partitions::is_empty(const sql::Partition& partition) {
  bool empty = false;
  look([&](sql::Transaction& tx) {
    empty = tx.query(Sql("SELECT 1 FROM {} LIMIT 1", layout_.rows_of(partition))).empty();
  });
  return empty;
}

// A partition that cannot be read, as when another run has dropped it, is passed over.
void Partitions::look(const std::function<void(sql::Transaction&)>& work) {
  try {
    work_.run_control.insist([&] {
      sql::Transaction tx(db_, {.read_only = true});
      work(tx);
    });
  } catch (const sql::Failure& failure) {
    if (failure.kind() == ErrorKind::transient) throw;
    work_.run_control.detail(fmt::format("passing over a partition: {}", failure.what()));
  }
}

bool Partitions::drop(const sql::Partition& partition) {
  const auto dropping = [&](sql::Transaction& tx) { layout_.drop(tx, partition); };
  std::optional<sql::Failure> failure = change(dropping);
  if (failure && failure->cause() == sql::Cause::contended) {
    bool is_sealed = false;
    const auto sealing = [&](sql::Transaction& tx) { is_sealed = layout_.seal(tx, partition); };
    if (!change(sealing) && is_sealed) layout_.detach(partition, stop_);
    failure = change(dropping);
  }
  report_.lines.push_back(failure
                              ? fmt::format("{} is empty, and left for the next run to drop: {}",
                                            partition.name, failure->what())
                              : "dropped " + partition.name);
  if (!failure) report_.returned_bytes += partition.bytes;
  return !failure;
}

// Makes one attempt, and retries only after a lost connection.
std::optional<sql::Failure> Partitions::change(const std::function<void(sql::Transaction&)>& work) {
  std::optional<sql::Failure> found;
  work_.run_control.insist([&] {
    try {
      cascade::write_fenced(
          db_, work_.fence,
          {.options = {.lock_wait = work_.settings.lock_wait}, .reader = work_.fence_reader}, work);
    } catch (const sql::Failure& failure) {
      if (failure.cause() == sql::Cause::disconnected) throw;
      found = failure;
    }
  });
  return found;
}

}  // namespace sexton::retention
