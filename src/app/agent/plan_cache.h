#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "erasure/run.h"

namespace sexton::agent {

// Keeps the agent's erasure plan and its connection from one pass to the next. It plans again when
// the catalog, the installation, the lease or the plan's assumptions have changed.
class PlanCache {
 public:
  // `config` must outlive the cache.
  explicit PlanCache(const config::Config& config) : config_(config) {}

  // Calls `work` with a new run of a plan that is current. Throws as ErasurePlan's constructor
  // does. If `work` throws, the next call plans again.
  void run(const cascade::Env& env, const cascade::Limits& limits,
           const std::function<void(erasure::Run&)>& work);

  // Drops the plan and closes its connection.
  void clear() { entry_.reset(); }

 private:
  struct Entry {
    Entry(const config::Config& config, const cascade::Env& env,
          const std::vector<std::string>& schemas);

    std::string catalog_version;  // from before the catalog was read
    Duration made_at;
    erasure::Database database;
    std::shared_ptr<const erasure::ErasurePlan> plan;
  };

  bool is_current(Entry& entry, const cascade::Env& env) const;

  const config::Config& config_;
  std::vector<std::string> schemas_;  // of the last plan
  std::unique_ptr<Entry> entry_;
};

}  // namespace sexton::agent
