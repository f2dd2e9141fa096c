#include "app/agent/background_task.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/backoff.h"

namespace sexton::agent {
namespace {

// The agent's passes wake a task, so it polls only for retries and for what other runs have left.
constexpr int polls_per_task_poll = 4;
constexpr Duration longest_task_poll = std::chrono::seconds(1);

constexpr Backoff task_backoff{std::chrono::milliseconds(250), std::chrono::seconds(5)};

}  // namespace

BackgroundTask::BackgroundTask(std::string name, const config::Config& config,
                               const cascade::Env& leased, Step step)
    : name_(std::move(name)),
      config_(config),
      log_(leased.observer),
      env_{.connect = leased.connect,
           .clock = leased.clock,
           .stop = stop_,
           .observer = *this,
           .lease = leased.lease,
           .comes_back_soon = true},
      step_(std::move(step)),
      thread_([this] { run(); }) {}

BackgroundTask::~BackgroundTask() {
  stop();
  thread_.join();
}

void BackgroundTask::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  woken_.notify_one();
}

void BackgroundTask::stop() {
  stop_ = true;
  wake();
}

void BackgroundTask::run() {
  const Duration poll = std::min(config_.agent.poll * polls_per_task_poll, longest_task_poll);
  std::optional<erasure::Database> database;
  std::string failure;  // as last logged
  Duration delay{};
  while (!stop_) {
    try {
      if (!database) database.emplace(config_, env_);
      step_(*database);
      database->db->wipe_written();
      delay = {};
      if (!std::exchange(failure, {}).empty()) notice("it works again");
    } catch (const cascade::Halted& halted) {
      if (halted.why == cascade::Halt::paused) detail("it waits, since Sexton is paused");
      if (halted.why == cascade::Halt::deposed)
        detail("it waits, since another agent has the lease");
      if (database && database->has_halted()) database.reset();
    } catch (const std::exception& error) {
      database.reset();
      if (std::exchange(failure, error.what()) != error.what())
        notice(fmt::format("it failed, and will be tried again: {}", failure));
      delay = task_backoff.after(delay);
      sleep_unless_stopped(env_.clock, delay, stop_);
      continue;
    }
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, poll, [&] { return is_woken_; });
    is_woken_ = false;
  }
}

}  // namespace sexton::agent
