#pragma once

#include <vector>

#include "cascade/delete/batch.h"

namespace sexton::cascade {

// Counts the rows that the engine's cascade deletes with a batch's roots. Construct it before the
// roots' DELETE, for roots that have Roots::engine_cascades.
class EngineCascade {
 public:
  EngineCascade(const Batch& batch, const Roots& roots);

  // Returns the rows that have gone from the dependent tables since the construction.
  Counts counts() const;

 private:
  const Batch& batch_;
  std::vector<const sql::Table*> tables_;
  sql::Sql query_;
  sql::Rows before_;
};

}  // namespace sexton::cascade
