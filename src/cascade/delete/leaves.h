#pragma once

#include <cstdint>
#include <vector>

#include "cascade/delete/batch.h"

namespace sexton::cascade {

// Deletes the unread rows that steps lead to. It adds them to `counts`, takes them from `room`, and
// throws Overflow if they are more than that. Short statements are sent together, in one round
// trip.
class LeafDeleter {
 public:
  LeafDeleter(const Batch& batch, Counts& counts, std::int64_t& room)
      : batch_(batch), counts_(counts), room_(room) {}

  void add(const Step& step, const sql::Rows& keys);

  // Runs the statements that are still waiting. It must follow the last `add`.
  void flush();

 private:
  void count(const Step& step, std::int64_t rows);

  const Batch& batch_;
  Counts& counts_;
  std::int64_t& room_;
  std::vector<const Step*> steps_;  // for each of `statements_`
  std::vector<sql::Sql> statements_;
  std::size_t keys_ = 0;  // in those
};

// Deletes as a LeafDeleter does, and returns the number of rows that each key led to. Not for a
// dry run.
std::vector<std::int64_t> delete_leaves_by_key(const Batch& batch, const Step& step,
                                               const sql::Rows& keys, std::int64_t room);

}  // namespace sexton::cascade
