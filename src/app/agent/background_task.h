#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "erasure/database.h"

namespace sexton::agent {

// Repeats one step of the active agent on a thread and a connection of its own, from construction
// to destruction. The step runs at once after `wake`, and at least once a second. A failure is
// logged, and the step is tried again on a new connection.
class BackgroundTask : private cascade::Observer {
 public:
  // The database's Env has the agent's lease, which the step must check before it acts.
  using Step = std::function<void(erasure::Database&)>;

  // `config` must outlive the task.
  BackgroundTask(std::string name, const config::Config& config, const cascade::Env& leased,
                 Step step);
  ~BackgroundTask() override;
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;

  void wake();

  // Asks the step to end, and does not wait for that.
  void stop();

 private:
  void run();
  void progress(const cascade::Progress& /*progress*/) override {}
  void notice(const std::string& message) override { log_.notice(name_ + ": " + message); }
  void detail(const std::string& message) override { log_.detail(name_ + ": " + message); }

  std::string name_;
  const config::Config& config_;
  cascade::Observer& log_;
  StopFlag stop_ = false;
  cascade::Env env_;
  Step step_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
  std::thread thread_;
};

}  // namespace sexton::agent
