#pragma once

#include <optional>
#include <string>

namespace sexton::cascade {

// Decides whether the next batch may start. A signal that cannot be read counts as unhealthy.
// Used by one thread at a time.
class Throttle {
 public:
  virtual ~Throttle() = default;

  // Returns why the run must wait, or nothing. Never called inside a transaction.
  virtual std::optional<std::string> check() = 0;
};

}  // namespace sexton::cascade
