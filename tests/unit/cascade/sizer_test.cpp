#include "cascade/delete/batch_sizer.h"

#include <gtest/gtest.h>

namespace sexton::cascade {
namespace {

using namespace std::chrono_literals;

BatchSizer aiming_at_a_second() {
  return BatchSizer({.time = 1s, .rows = 1'000'000});
}

// Simulates batches that take `fixed`, plus `each` for every root. Returns their mean size.
std::int64_t run(BatchSizer& sizer, int batches, Duration fixed, Duration each) {
  std::int64_t roots = 0;
  for (int batch = 0; batch < batches; ++batch) {
    roots += sizer.size();
    sizer.finished(sizer.size(), sizer.size(), fixed + each * sizer.size());
  }
  return roots / batches;
}

std::int64_t settled_size(Duration fixed, Duration each) {
  BatchSizer sizer = aiming_at_a_second();
  run(sizer, 30, fixed, each);
  return run(sizer, 50, fixed, each);
}

TEST(BatchSizer, BatchesGrowOrShrinkToTheTime) {
  EXPECT_EQ(settled_size(0s, 100us), 10'000);
  EXPECT_EQ(settled_size(0s, 100ms), 10);
  EXPECT_GE(settled_size(500ms, 100ms), 4);
  EXPECT_LE(settled_size(500ms, 100ms), 6);
}

TEST(BatchSizer, BatchesStopShrinkingWhereThatMakesThemNoQuicker) {
  EXPECT_GT(settled_size(2s, 100us), 15'000);
  EXPECT_LT(settled_size(2s, 100us), 60'000);
}

TEST(BatchSizer, AStallThatLooksLikeAFixedCostIsForgotten) {
  BatchSizer sizer = aiming_at_a_second();
  run(sizer, 20, 0s, 100us);
  run(sizer, 2, 2200ms, 0s);
  EXPECT_GT(run(sizer, 10, 0s, 100us), 10'000);
  EXPECT_EQ(sizer.size(), 10'000);
}

std::int64_t gentle_size(Duration fixed) {
  BatchSizer sizer = aiming_at_a_second();
  run(sizer, 30, fixed, 100us);
  sizer.set_pace({.is_gentle = true});
  run(sizer, 30, fixed, 100us);
  return sizer.size();
}

TEST(BatchSizer, GentleBatchesAreShortButOutweighTheirOverhead) {
  EXPECT_LT(gentle_size(0s), 200);
  EXPECT_GT(gentle_size(50ms), 1000);
  EXPECT_LT(gentle_size(50ms), 2000);
}

TEST(BatchSizer, ConnectionsShareTheMemoryForDependents) {
  BatchSizer sizer({.time = 1s, .rows = 9000, .reads_dependents = true});
  sizer.set_pace({.connections = 3});
  for (int batch = 0; batch < 5; ++batch) sizer.finished(sizer.size(), sizer.size() * 10, 1ms);
  EXPECT_EQ(sizer.size(), 300);
}

}  // namespace
}  // namespace sexton::cascade
