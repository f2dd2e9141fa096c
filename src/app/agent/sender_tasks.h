#pragma once

#include <atomic>
#include <deque>
#include <optional>

#include "app/agent/background_task.h"
#include "config/targets.h"

namespace sexton::agent {

// The threads of a running agent while it holds one lease: one for each target, and one for the
// relay.
class SenderTasks {
 public:
  // `config` must outlive the object.
  SenderTasks(const config::Config& config, const cascade::Env& leased);
  ~SenderTasks();
  SenderTasks(const SenderTasks&) = delete;
  SenderTasks& operator=(const SenderTasks&) = delete;

  std::optional<std::int64_t> lease() const { return lease_; }

  void wake_targets();

  // The relay relies on the agent's check of the service's name. So it sends only from a call of
  // `wake_relay`, which follows such a check, until the next call of `suspend_relay`.
  void wake_relay();
  void suspend_relay() { may_relay_ = false; }

  // Each returns whether that has happened since the last call. A batch that has ended may let a
  // subscriber answer, and one that has delivered a purge may let its deletion finish.
  bool take_batch_ended() { return has_batch_ended_.exchange(false); }
  bool take_purge_delivered() { return has_purge_delivered_.exchange(false); }

 private:
  BackgroundTask::Step sending_to(const config::Target& target);
  BackgroundTask::Step relaying(const config::Config& config);

  std::optional<std::int64_t> lease_;
  std::atomic<bool> may_relay_ = false;
  std::atomic<bool> has_batch_ended_ = false;
  std::atomic<bool> has_purge_delivered_ = false;
  std::deque<BackgroundTask> targets_;
  std::optional<BackgroundTask> relay_;
};

}  // namespace sexton::agent
