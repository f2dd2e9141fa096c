#pragma once

#include "config/config.h"

namespace sexton::config {

struct Orphans {
  Duration observe = std::chrono::days(7);
  Duration every = std::chrono::hours(24);
  double max_share = 0.5;
};

}  // namespace sexton::config
