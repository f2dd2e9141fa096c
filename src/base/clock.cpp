#include "base/clock.h"

#include <algorithm>

namespace sexton {
namespace {

// How late a sleeping run may notice Ctrl-C.
constexpr Duration sleep_slice = std::chrono::milliseconds(50);

}  // namespace

void sleep_unless_stopped(Clock& clock, Duration duration, const StopFlag& stop) {
  for (; duration > Duration::zero() && !stop; duration -= sleep_slice) {
    clock.sleep(std::min(duration, sleep_slice));
  }
}

}  // namespace sexton
