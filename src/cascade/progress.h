#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace sexton::cascade {

// How far a run has come, for display.
struct Progress {
  std::string activity;   // `policy "finished"`, `VACUUM steps`
  std::int64_t rows = 0;  // changed so far, in all tables
  std::int64_t roots = 0;
  std::optional<std::int64_t> expected_roots;  // an estimate
  Duration elapsed{};
  std::optional<std::string> paused;  // why the run waits
};

// Receives a run's progress and messages. One run never makes two calls at once, but the
// threads of a running agent do.
class Observer {
 public:
  virtual ~Observer() = default;

  // After each batch, when the activity changes, and about once a second while paused.
  virtual void progress(const Progress& progress) = 0;

  // Something that the person watching should know now, such as a lost connection.
  virtual void notice(const std::string& message) = 0;

  // For --verbose: each batch's size and time, and each retry.
  virtual void detail(const std::string& message) = 0;
};

}  // namespace sexton::cascade
