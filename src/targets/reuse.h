#pragma once

#include "targets/binding.h"
#include "targets/sender.h"

namespace sexton::targets {

// Finds the deliveries that come too late: the values by which they name their row at the target,
// such as its key or its e-mail address, now belong to another row.
class ReuseCheck {
 public:
  // The config and the store must outlive the check.
  ReuseCheck(const config::Config& config, const store::Store& store)
      : config_(config), store_(store) {}

  // Returns the attempts whose values have been reused. Reads the catalog when it is first needed.
  DeliveryAttempts find(sql::Transaction& tx, const config::Target& target,
                        const DeliveryAttempts& attempts);

  // Every target that has a table in this database.
  const std::deque<Binding>& bindings(sql::Transaction& tx);

 private:
  const config::Config& config_;
  const store::Store& store_;
  sql::Catalog catalog_;
  std::deque<Binding> bindings_;
  bool is_bound_ = false;
};

}  // namespace sexton::targets
