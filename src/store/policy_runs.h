#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/counts.h"
#include "store/store.h"

// The agent's latest runs of each policy.
namespace sexton::store {

struct PolicyRun {
  std::string policy;
  Instant began_at;
  Duration took{};
  bool is_complete = false;
  std::int64_t blocked = 0;  // roots
  Counts tables;
  std::string fault;  // why it failed
  Names notes;        // why it stopped early, and what blocked its roots
};

// Drops the policy's oldest, so that a hundred remain. A failure that changed nothing replaces an
// earlier one with the same cause.
void save_run(sql::Connection& db, const Store& store, const PolicyRun& run);

// The latest first.
std::vector<PolicyRun> read_runs(sql::Transaction& tx, const Store& store,
                                 const std::string& policy);

// When the agent last finished the policy, if ever.
std::optional<Instant> last_policy_success(sql::Connection& db, const Store& store,
                                           const std::string& policy);

}  // namespace sexton::store
