#pragma once

#include <functional>
#include <memory>

#include "config/config.h"

namespace sexton::store {
class Store;
}

namespace sexton::cascade {

// Brings one installation's holds up to date with the stream, for a run that must not depend on how
// far the agent has read. Thread-safe.
class HoldFeed {
 public:
  struct Request {
    const config::Config& config;  // the run's, which need not name the stream
    const config::Config& installed;
    const store::Store& store;
    bool dry_run = false;
  };

  virtual ~HoldFeed() = default;

  // Returns once every hold that is on the stream now is in force here. Throws an Error if it
  // cannot tell, or if a dry run finds a hold that is not. Never called inside a transaction.
  virtual void catch_up() = 0;
};

using HoldFeedOpener = std::function<std::unique_ptr<HoldFeed>(const HoldFeed::Request&)>;

}  // namespace sexton::cascade
