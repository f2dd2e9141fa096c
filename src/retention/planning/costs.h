#pragma once

#include <optional>
#include <vector>

#include "retention/planning/load.h"

// Estimates what a load costs under each plan. The constants are fitted to the benchmarks, so the
// ratio of two costs is more reliable than either. Does no I/O.
namespace sexton::retention {

// How a load is to be deleted.
struct Method {
  std::vector<const cascade::Step*> swept;
  PartitionLoad at_once;
};

// The time for which a rewrite holds its locks, and the disk that it needs.
struct RewriteCost {
  Duration writing{};  // the part of the lock that copies the survivors out and back
  Forecast::Space space;
  Forecast::Rewrite needs;
};

RewriteCost rewrite_cost(const Load& load, const sql::Table& roots);

// The cost model for one engine and one batch setting.
class Costs {
 public:
  // `batch` has its `time` set.
  Costs(const sql::Traits& traits, const config::Batch& batch, std::optional<double> max_rate)
      : traits_(traits), batch_(batch), max_rate_(max_rate) {}

  // Returns the time of the deletes, without VACUUM.
  Duration time(const Load& load, const Method& method) const;

  // Returns a forecast that has no advice yet.
  Forecast forecast(const Load& load, const Method& method) const;

 private:
  double row_cost() const;
  double batches(const Load& load) const;
  double by_key(const StepLoad& step, double batches) const;
  double swept(const StepLoad& step) const;
  double in_batches(const Load& load, const Method& method) const;

  const sql::Traits& traits_;
  config::Batch batch_;
  std::optional<double> max_rate_;
};

}  // namespace sexton::retention
