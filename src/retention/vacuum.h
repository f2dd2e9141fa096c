#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/counts.h"
#include "cascade/delete/worker_pool.h"
#include "cascade/plan/plan.h"
#include "cascade/run_control.h"
#include "sql/vacuum.h"

namespace sexton::retention {

// Runs VACUUM and ANALYZE on the tables that a plan changes, where they pay, and says why where
// they cannot help.
class VacuumRunner {
 public:
  // The pool's connections must have a Vacuum. Tables are vacuumed side by side on them.
  VacuumRunner(cascade::WorkerPool& worker_pool, const cascade::Plan& plan,
               cascade::RunControl& run_control, const StopFlag& stop)
      : worker_pool_(worker_pool),
        vacuum_(*worker_pool.db().vacuum()),
        plan_(plan),
        run_control_(run_control),
        stop_(stop) {}

  // Runs before the deletes. It clears accumulated dead rows, which every batch would have to skip,
  // and renews statistics so old that the server would read a whole table for each batch.
  void before();

  // Runs after the deletes, to clear the dead rows that they have made.
  void after(const Counts& counts);

  const std::vector<std::string>& lines() const { return lines_; }
  Duration time() const { return time_; }

 private:
  void clean(const std::vector<sql::DeadRows>& members, const std::vector<std::string>& holders);
  std::string run_on(sql::Connection& db, const sql::Table& member);
  void analyse(const sql::DeadRows& rows);
  void add_line(const std::string& line);

  cascade::WorkerPool& worker_pool_;
  sql::Vacuum& vacuum_;
  const cascade::Plan& plan_;
  cascade::RunControl& run_control_;
  const StopFlag& stop_;
  std::map<const sql::Table*, std::vector<sql::DeadRows>> at_start_;  // by family
  std::vector<std::string> holders_at_start_;
  std::vector<std::string> lines_;
  Duration time_{};
};

}  // namespace sexton::retention
