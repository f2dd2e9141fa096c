#include "cli/render/progress.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>

namespace sexton::cli {
namespace {

using cascade::Progress;

constexpr Duration live_interval = std::chrono::milliseconds(100);
constexpr Duration log_interval = std::chrono::seconds(5);

// A pause may last all day.
constexpr Duration paused_log_interval = std::chrono::minutes(1);

// Beyond this, an estimate of the time left says nothing.
constexpr double longest_forecast_s = 1000.0 * 3600;

std::string time_left(const Progress& progress) {
  const std::int64_t to_go = progress.expected_roots.value_or(0) - progress.roots;
  if (progress.roots == 0 || to_go <= 0) return {};
  const double seconds = in_seconds(progress.elapsed) * static_cast<double>(to_go) /
                         static_cast<double>(progress.roots);
  if (seconds > longest_forecast_s) return {};
  const std::chrono::seconds left(std::llround(std::ceil(seconds)));
  return fmt::format(", about {} left", seconds < 10 ? format_duration(left) : rounded(left));
}

// A narrow terminal cuts the line's end, so the cause of a pause comes first.
std::string describe(const Progress& progress) {
  const std::string rows = counted(progress.rows, "row", "rows");
  if (progress.paused) return fmt::format("paused: {} ({} so far)", *progress.paused, rows);
  if (progress.rows == 0 || progress.elapsed <= Duration::zero()) return progress.activity;
  const double rate = static_cast<double>(progress.rows) / in_seconds(progress.elapsed);
  return fmt::format("{}: {} in {}, {} rows/s{}", progress.activity, rows,
                     rounded(progress.elapsed), with_commas(std::llround(rate)),
                     time_left(progress));
}

// A lag that grows from 6s to 7s is still the same pause.
std::optional<std::string> cause_of_pause(const Progress& progress) {
  std::optional<std::string> cause = progress.paused;
  if (cause) std::erase_if(*cause, [](unsigned char c) { return std::isalpha(c) == 0; });
  return cause;
}

}  // namespace

void ProgressDisplay::progress(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  const bool pause_changed = cause_of_pause(progress) != cause_of_pause(last_shown_);
  if (!last_shown_at_) last_shown_at_ = clock_.elapsed();
  const Duration waited = clock_.elapsed() - *last_shown_at_;
  if (shown_.progress && console_.is_live()) {
    if (!pause_changed && progress.activity == last_shown_.activity && waited < live_interval)
      return;
    console_.show_status(describe(progress));
  } else {
    const bool due = waited >= (progress.paused ? paused_log_interval : log_interval);
    if (!pause_changed && !(due && shown_.progress)) return;
    // A run that looks for work between short waits would otherwise fill the log.
    if (pause_changed && progress.paused) {
      if (cause_of_pause(progress) == last_pause_ && waited < log_interval) return;
      last_pause_ = cause_of_pause(progress);
    }
    log((pause_changed && !progress.paused ? "resumed " : "") + describe(progress), Style::plain);
  }
  last_shown_ = progress;
  last_shown_at_ = clock_.elapsed();
}

void ProgressDisplay::notice(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  log(message, Style::warning);
}

void ProgressDisplay::detail(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (shown_.details) log(message, Style::faint);
}

void ProgressDisplay::warn(const std::vector<std::string>& warnings) {
  Page page;
  for (const std::string& each : warnings) append_message(page, "warning: ", each, Style::warning);
  const std::scoped_lock lock(mutex_);
  console_.log(page);
}

void ProgressDisplay::log(const std::string& message, Style style) {
  console_.log(clock_.now(), message, style);
}

}  // namespace sexton::cli
