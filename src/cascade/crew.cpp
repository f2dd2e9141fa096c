#include "cascade/crew.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace sexton::cascade {

Crew::Crew(const Work& work, sql::Connection& db, const sql::Connector& connect, int workers)
    : work_(work) {
  workers_.emplace_back(work, db);
  while (std::ssize(workers_) < workers) {
    workers_.emplace_back(work, *connections_.emplace_back(connect()));
  }
}

void Crew::run(Errand& errand, const sql::Rows& wave, Sizer& sizer) {
  taken_ = 0;
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 1; i < workers_.size(); ++i) {
      threads.emplace_back([&, i] { work_through(workers_[i], errand, wave, sizer); });
    }
    work_through(workers_.front(), errand, wave, sizer);
  }
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Crew::work_through(Worker& worker, Errand& errand, const sql::Rows& wave, Sizer& sizer) {
  try {
    while (!work_.pace.halted()) {
      sql::Rows candidates = take(wave, sizer);
      const std::int64_t size = std::ssize(candidates);
      if (size == 0) return;
      const std::optional<Worker::Sample> sample = worker.run(errand, std::move(candidates));
      const std::scoped_lock lock(mutex_);
      if (sample && sample->too_large) sizer.failed(size);
      if (sample && !sample->too_large) sizer.finished(size, sample->rows, sample->took);
    }
  } catch (...) {
    work_.pace.halt(Halt::failed);
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = std::current_exception();
  }
}

sql::Rows Crew::take(const sql::Rows& wave, const Sizer& sizer) {
  const std::scoped_lock lock(mutex_);
  const std::size_t count = std::min(wave.size() - taken_, std::size_t(sizer.size()));
  taken_ += count;
  return wave.slice(taken_ - count, count);
}

}  // namespace sexton::cascade
