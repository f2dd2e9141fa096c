#pragma once

#include <mutex>

#include "cascade/delete/worker.h"
#include "cascade/walk/blocked_rows.h"
#include "erasure/expiry/deletion_publisher.h"
#include "retention/sweep/sweeper.h"
#include "retention/task.h"

namespace sexton::retention {

// Deletes a batch of one policy's roots. Thread-safe.
class DeleteRootsTask final : public cascade::BatchTask {
 public:
  // With `sets_aside`, roots whose trees are too large are put in `oversized`, not counted as
  // blocked.
  DeleteRootsTask(const cascade::BatchContext& work, const Task& task, bool sets_aside,
                  const erasure::DeletionPublisher* publisher);

  cascade::Outcome run(const cascade::Batch& given, const sql::Rows& candidates) override;
  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override;
  void stay(const cascade::KeptRoots& staying) override;
  bool can_overlap() const override { return can_overlap_; }

  std::vector<cascade::KeptRoots> oversized;
  Sweeper* sweeper = nullptr;  // must be set if the task sweeps

 private:
  const cascade::BatchContext& work_;
  const cascade::Roots& roots_;
  const std::vector<const cascade::Step*>& swept_;
  std::string reason_;
  bool sets_aside_;
  bool has_chains_;
  bool can_overlap_;
  cascade::BlockedRows blocked_;
  const erasure::DeletionPublisher* publisher_;  // may be null
  std::mutex mutex_;
};

}  // namespace sexton::retention
