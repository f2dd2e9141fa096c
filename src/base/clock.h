#pragma once

#include <atomic>

#include "base/time.h"

namespace sexton {

// This machine's time, for pacing. Cutoffs come from the database's clock instead. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual Instant now() = 0;

  // Time since an arbitrary start. Never goes back.
  virtual Duration elapsed() = 0;

  // Never called inside a transaction.
  virtual void sleep(Duration duration) = 0;
};

// Alone in its file, so that a simulation can be linked with its own.
Clock& system_clock();

// Asks a run to stop at its next pause between batches. Safe to set from a signal handler.
using StopFlag = std::atomic<bool>;

// Sleeps in short slices, and returns early once `stop` is set.
void sleep_unless_stopped(Clock& clock, Duration duration, const StopFlag& stop);

}  // namespace sexton
