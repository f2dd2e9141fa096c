#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "cascade/delete/worker_pool.h"
#include "retention/report.h"
#include "retention/task.h"
#include "sql/layout.h"

namespace sexton::retention {

// Only a range of the policy's time, or of a dependent's column of that name, can be past. New rows
// may well belong in any other.
std::vector<sql::Partition> partitions_of(sql::Transaction& tx, sql::Layout& layout,
                                          const Policy& policy, const sql::Table& table);

// The two steps of the partition plan, which run before and after the batches. A partition that is
// busy, or must stay for another reason, is left to the batches or to the next run. Both steps
// throw Halted when the run must end.
class Partitions {
 public:
  Partitions(const cascade::BatchContext& work, cascade::WorkerPool& worker_pool, const Task& task,
             TruncationReport& report, const StopFlag& stop, const sql::Connector& connect);

  // Empties each partition that has few enough survivors, along with its dependents.
  void clear();

  // Drops the partitions whose range is in the past and that are empty.
  void drop();

 private:
  class Attempt;

  std::vector<sql::Partition> list(const sql::Table& table);
  bool is_promising(const sql::Partition& partition, const sql::Clearing& clearing);
  void clear_side_by_side(std::list<Attempt>& attempts);
  bool is_empty(const sql::Partition& partition);
  void look(const std::function<void(sql::Transaction&)>& work);
  bool drop(const sql::Partition& partition);
  std::optional<sql::Failure> change(const std::function<void(sql::Transaction&)>& work);

  cascade::BatchContext work_;
  cascade::WorkerPool& worker_pool_;
  sql::Connection& db_;
  sql::Layout& layout_;
  const Task& task_;
  TruncationReport& report_;
  const StopFlag& stop_;
  std::unique_ptr<sql::Connection> fence_reader_;
};

}  // namespace sexton::retention
