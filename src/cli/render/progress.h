#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "app/log.h"
#include "base/clock.h"
#include "cli/console.h"

namespace sexton::cli {

// Shows how a run goes: as one live line on a terminal, and as log lines anywhere else.
// Thread-safe.
class ProgressDisplay final : public app::Log {
 public:
  // What is shown besides notices and pauses, which always are.
  struct Shown {
    bool progress = true;
    bool details = false;
  };

  ProgressDisplay(Console& console, Clock& clock, Shown shown)
      : console_(console), clock_(clock), shown_(shown) {}

  void progress(const cascade::Progress& progress) override;
  void notice(const std::string& message) override;
  void detail(const std::string& message) override;
  void warn(const std::vector<std::string>& warnings) override;

 private:
  void log(const std::string& message, Style style);

  Console& console_;
  Clock& clock_;
  Shown shown_;
  std::mutex mutex_;  // for the console and all below
  cascade::Progress last_shown_;
  std::optional<std::string> last_pause_;  // the cause of the last pause that was logged
  std::optional<Duration> last_shown_at_;  // at first, when the run began
};

}  // namespace sexton::cli
