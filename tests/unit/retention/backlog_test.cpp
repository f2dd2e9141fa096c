#include <gtest/gtest.h>

#include "retention/pacing.h"

namespace sexton::retention {
namespace {

using namespace std::chrono_literals;

// Runs that each take a minute, and begin `apart` with these backlogs.
bool grows(Duration apart, std::initializer_list<std::int64_t> backlogs) {
  Backlog backlog;
  Instant now(24h);
  for (const std::int64_t roots : backlogs) {
    backlog.began(now, roots);
    backlog.ended(now, 1min, false);
    now += apart;
  }
  return backlog.is_growing();
}

TEST(Backlog, GrowsOnlyIfRunsWithNoBreakFindClearlyMore) {
  EXPECT_TRUE(grows(61s, {100'000, 115'000, 130'000}));
  EXPECT_TRUE(grows(61s, {100'000, 130'000, 90'000}));
  EXPECT_FALSE(grows(61s, {100'000, 90'000, 95'000}));
  EXPECT_FALSE(grows(1h, {100'000, 200'000}));
}

}  // namespace
}  // namespace sexton::retention
