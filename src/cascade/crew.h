#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "cascade/sizer.h"
#include "cascade/worker.h"

namespace sexton::cascade {

// Cuts waves of candidates into batches, and shares them among workers.
class Crew {
 public:
  // The first worker uses `db`, and runs on the caller's thread.
  Crew(const Work& work, sql::Connection& db, const sql::Connector& connect, int workers);

  // Returns when each candidate is settled or the run is halted. Throws a worker's error once the
  // others have finished their batches.
  void run(Errand& errand, const sql::Rows& wave, Sizer& sizer);

 private:
  void work_through(Worker& worker, Errand& errand, const sql::Rows& wave, Sizer& sizer);
  sql::Rows take(const sql::Rows& wave, const Sizer& sizer);

  const Work& work_;
  std::vector<std::unique_ptr<sql::Connection>> connections_;
  std::deque<Worker> workers_;

  std::mutex mutex_;  // for the sizer, and all below
  std::size_t taken_ = 0;
  std::exception_ptr error_;
};

}  // namespace sexton::cascade
