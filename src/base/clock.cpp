#include "base/clock.h"

#include <algorithm>
#include <thread>

namespace sexton {
namespace {

// How late a sleeping run may notice Ctrl-C.
constexpr Duration sleep_slice = std::chrono::milliseconds(50);

class SystemClock final : public Clock {
 public:
  Instant now() override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
  Duration elapsed() override {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  }
  void sleep(Duration duration) override { std::this_thread::sleep_for(duration); }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

void sleep_unless_stopped(Clock& clock, Duration duration, const StopFlag& stop) {
  for (; duration > Duration::zero() && !stop; duration -= sleep_slice) {
    clock.sleep(std::min(duration, sleep_slice));
  }
}

}  // namespace sexton
