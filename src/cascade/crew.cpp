#include "cascade/crew.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace sexton::cascade {

Crew::Crew(const Work& work, sql::Connection& db, sql::Connector connect, int workers)
    : work_(work), connect_(std::move(connect)) {
  add(db);
  while (std::ssize(workers_) < workers) add(*own_.emplace_back(connect_()));
}

void Crew::add(sql::Connection& db) {
  connections_.push_back(&db);
  workers_.emplace_back(work_, db);
}

void Crew::run(Errand& errand, const sql::Rows& wave, Sizer& sizer) {
  taken_ = 0;
  side_by_side(workers_.size(),
               [&](std::size_t worker) { work_through(workers_[worker], errand, wave, sizer); });
}

void Crew::divide(const std::vector<Chore>& chores, int most) {
  const auto spares = open_spares(std::min(chores.size(), std::size_t(most)));
  std::vector<sql::Connection*> all = connections_;
  for (const auto& spare : spares) all.push_back(spare.get());
  std::deque<Crew> crews;
  for (std::size_t i = 0; i < all.size() && !chores.empty(); ++i) {
    if (i < chores.size()) {
      crews.emplace_back(work_, *all[i], connect_, 1);
    } else {
      crews[i % chores.size()].add(*all[i]);
    }
  }
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> was_halted = false;
  side_by_side(crews.size(), [&](std::size_t crew) {
    try {
      for (std::size_t chore = next++; chore < chores.size(); chore = next++) {
        chores[chore](crews[crew]);
      }
    } catch (const Halted& halted) {
      work_.pace.halt(halted.why);
      was_halted = true;
    }
  });
  if (was_halted) throw Halted(*work_.pace.halted());
}

std::vector<std::unique_ptr<sql::Connection>> Crew::open_spares(std::size_t wanted) const {
  std::vector<std::unique_ptr<sql::Connection>> spares;
  try {
    while (connections_.size() + spares.size() < wanted) spares.push_back(connect_());
  } catch (const sql::Failure& failure) {
    work_.pace.detail(fmt::format("going on with fewer connections: {}", failure.what()));
  }
  return spares;
}

// The first runs on the caller's thread. An error halts the others.
void Crew::side_by_side(std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto guarded = [&](std::size_t number) {
    try {
      work(number);
    } catch (...) {
      work_.pace.halt(Halt::failed);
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

void Crew::work_through(Worker& worker, Errand& errand, const sql::Rows& wave, Sizer& sizer) {
  while (!work_.pace.halted()) {
    sql::Rows candidates = take(wave, sizer);
    const std::int64_t size = std::ssize(candidates);
    if (size == 0) return;
    const std::optional<Worker::Sample> sample = worker.run(errand, std::move(candidates));
    const std::scoped_lock lock(mutex_);
    if (sample && sample->too_large) sizer.failed(size);
    if (sample && !sample->too_large) sizer.finished(size, sample->rows, sample->took);
  }
}

sql::Rows Crew::take(const sql::Rows& wave, const Sizer& sizer) {
  const std::scoped_lock lock(mutex_);
  const std::size_t count = std::min(wave.size() - taken_, std::size_t(sizer.size()));
  taken_ += count;
  return wave.slice(taken_ - count, count);
}

}  // namespace sexton::cascade
