#pragma once

#include <mutex>

#include "cascade/worker.h"

namespace sexton::retention {

// Deletes a batch of one policy's roots. Thread-safe.
class RootsErrand final : public cascade::Errand {
 public:
  // With `sets_aside`, roots whose trees are too large go to `oversized` and not to the tally.
  RootsErrand(const cascade::Work& work, const cascade::Roots& roots, bool sets_aside);

  cascade::Outcome run(const cascade::Batch& batch, const sql::Rows& candidates) override;
  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override;
  void stay(const cascade::Staying& staying) override;

  std::vector<cascade::Staying> oversized;

 private:
  const cascade::Work& work_;
  const cascade::Roots& roots_;
  bool sets_aside_;
  std::mutex mutex_;
};

}  // namespace sexton::retention
