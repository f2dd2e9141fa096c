#pragma once

#include <thread>

#include "cascade/limits.h"

namespace sexton::metrics {

// Adds the signals to their history, at once and then every few minutes, until it is destroyed. It
// has a thread and a connection of its own, so that the history goes on while the agent is stuck.
class Sampler {
 public:
  // `observer` receives failures on the sampler's thread, and must outlive the sampler.
  Sampler(config::Config config, sql::Connector connect, cascade::Observer& observer);
  ~Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

 private:
  void run();

  config::Config config_;
  StopFlag stop_ = false;
  cascade::Env env_;
  std::thread thread_;
};

}  // namespace sexton::metrics
