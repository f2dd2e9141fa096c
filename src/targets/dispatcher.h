#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cascade/run_control.h"
#include "store/delivery_backlog.h"

namespace sexton::targets {

// Sends queued deliveries to their targets, between transactions. A lease lets only one run at a
// time send to a target. Throttles protect the database, and do not delay sending.
class Dispatcher {
 public:
  enum class Mode {
    sparing,     // for the agent: obeys the back-off, and soon yields to other work
    eager,       // tries everything once, regardless of the back-off
    persistent,  // the same, and its caller waits for a target that is down
  };

  // Does not connect yet. All arguments must outlive the dispatcher.
  Dispatcher(const config::Config& config, const cascade::Env& env, sql::Connection& db,
             const store::Store& store, std::optional<Duration> max_time = std::nullopt);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  // Sends for a few seconds, and returns whether more may be due. Throws Halted if the run must
  // end, or there is something to send and Sexton is paused.
  bool deliver_some();

  // Sends until nothing is due. In the sparing mode, it returns after a few seconds.
  void deliver();

  Mode mode;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Sends the deliveries that retention or an orphan clean-up has queued, and returns a warning for
// each target that still has some. Inside the agent it does nothing, since the agent's loop sends
// them.
std::vector<std::string> deliver_queued(const config::Config& config, const cascade::Env& env,
                                        sql::Connection& db, const store::Store& store,
                                        std::optional<Duration> max_time = std::nullopt);

// A condition that holds if the agent has anything to send. Empty if the config has no targets.
sql::Sql any_is_due(const config::Config& config, const store::Store& store, Instant now);

}  // namespace sexton::targets
