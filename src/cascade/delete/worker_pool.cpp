#include "cascade/delete/worker_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace sexton::cascade {

WorkerPool::WorkerPool(const BatchContext& work, sql::Connection& db, sql::Connector connect,
                       int workers, Pacer* pacer)
    : work_(work), connect_(std::move(connect)), pacer_(pacer) {
  add(db);
  while (std::ssize(workers_) < workers) add(*own_.emplace_back(connect_()));
}

void WorkerPool::add(sql::Connection& db) {
  connections_.push_back(&db);
  workers_.emplace_back(work_, db);
}

// The workers also return when the pacer wants another number of them.
void WorkerPool::run(BatchTask& batch_task, const sql::Rows& wave, BatchSizer& sizer,
                     const NextWave& next_wave) {
  Feed feed{batch_task, sizer, next_wave, &wave, sql::Rows()};
  while (!feed.is_empty && !work_.run_control.halted()) {
    if (pacer_ != nullptr) resize(workers_for(pacer_->pace(db()), batch_task.can_overlap()));
    side_by_side(workers_.size(), [&](std::size_t worker) { work_through(worker, feed); });
  }
}

void WorkerPool::divide(const std::vector<PoolTask>& pool_tasks) {
  if (pool_tasks.size() > 1 && pacer_ != nullptr) resize(workers_for(pacer_->pace(db()), true));
  if (pool_tasks.size() <= 1 || workers_.size() == 1) {
    for (const PoolTask& pool_task : pool_tasks) pool_task(*this);
    return;
  }
  std::deque<WorkerPool> worker_pools;
  for (std::size_t i = 0; i < connections_.size(); ++i) {
    if (i < pool_tasks.size()) {
      worker_pools.emplace_back(work_, *connections_[i], connect_, 1, pacer_).is_share_ = true;
    } else {
      worker_pools[i % pool_tasks.size()].add(*connections_[i]);
    }
  }
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> was_halted = false;
  side_by_side(worker_pools.size(), [&](std::size_t worker_pool) {
    try {
      for (std::size_t pool_task = next++; pool_task < pool_tasks.size(); pool_task = next++) {
        pool_tasks[pool_task](worker_pools[worker_pool]);
      }
    } catch (const Halted& halted) {
      work_.run_control.halt(halted.why);
      was_halted = true;
    }
  });
  if (was_halted) throw Halted(*work_.run_control.halted());
}

void WorkerPool::shrink() {
  if (pacer_ != nullptr) resize(1);
}

std::size_t WorkerPool::workers_for(const Pace& pace, bool can_overlap) const {
  if (pacer_ == nullptr || is_share_) return workers_.size();
  return can_overlap ? std::size_t(pace.connections) : 1;
}

void WorkerPool::resize(std::size_t workers) {
  while (workers_.size() > workers) {
    workers_.pop_back();
    connections_.pop_back();
    own_.pop_back();
  }
  try {
    while (workers_.size() < workers) add(*own_.emplace_back(connect_()));
  } catch (const Error& error) {
    work_.run_control.detail(fmt::format("going on with fewer connections: {}", error.what()));
    pacer_->limit(int(workers_.size()));
  }
}

// The first runs on the caller's thread. An error halts the others.
void WorkerPool::side_by_side(std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto guarded = [&](std::size_t number) {
    try {
      work(number);
    } catch (...) {
      work_.run_control.halt(Halt::failed);
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 1; i < count; ++i) threads.emplace_back(guarded, i);
    if (count > 0) guarded(0);
  }
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void WorkerPool::work_through(std::size_t worker, Feed& feed) {
  sql::Connection& db = *connections_[worker];
  while (!work_.run_control.halted()) {
    Pace pace = pacer_ != nullptr ? pacer_->pace(db) : Pace{};
    if (workers_for(pace, feed.batch_task.can_overlap()) != workers_.size()) return;
    std::unique_lock<std::mutex> turn;
    if (is_share_ && pacer_ != nullptr && pace.connections == 1) turn = pacer_->take_turn();
    if (!is_share_ && pacer_ != nullptr) pace.connections = int(workers_.size());
    sql::Rows candidates = take(feed, db, pace);
    const std::int64_t size = std::ssize(candidates);
    if (size == 0) return;
    const std::optional<Worker::Sample> sample =
        workers_[worker].run(feed.batch_task, std::move(candidates));
    if (pacer_ != nullptr) {
      // The workers may be in each other's way, or the server may have no room for them.
      if (workers_[worker].was_interrupted() && pace.connections > 1) pacer_->limit(1);
      if (sample && !sample->too_large) pacer_->finished(size, sample->rows);
    }
    const std::scoped_lock lock(mutex_);
    if (sample && sample->too_large) feed.sizer.failed(size);
    if (sample && !sample->too_large) feed.sizer.finished(size, sample->rows, sample->took);
  }
}

sql::Rows WorkerPool::take(Feed& feed, sql::Connection& db, const Pace& pace) {
  const std::scoped_lock feeding(feeding_);
  std::unique_lock lock(mutex_);
  feed.sizer.set_pace(pace);
  const std::int64_t size = feed.sizer.size();
  lock.unlock();
  while (feed.taken == feed.wave->size() && feed.next_wave) {
    feed.later_wave = sql::Rows();
    feed.wave = &feed.later_wave;
    feed.taken = 0;
    // If the call throws, no other worker repeats it.
    NextWave next_wave = std::exchange(feed.next_wave, nullptr);
    std::optional<sql::Rows> next = next_wave(db, size);
    if (!next) break;
    feed.later_wave = std::move(*next);
    feed.next_wave = std::move(next_wave);
  }
  const std::size_t count = std::min(feed.wave->size() - feed.taken, std::size_t(size));
  feed.taken += count;
  feed.is_empty = count == 0;
  return feed.wave->slice(feed.taken - count, count);
}

}  // namespace sexton::cascade
