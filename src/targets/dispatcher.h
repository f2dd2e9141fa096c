#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cascade/run_control.h"
#include "store/delivery_backlog.h"

namespace sexton::targets {

class LeasedBatch;

// Sends queued deliveries to their targets, between transactions. A lease lets only one run at a
// time send to a target. Throttles protect the database, and do not delay sending.
//
// Targets that answer promptly are sent to in turn. A slow target's batch stays in flight while the
// other targets, and the caller, go on. Only the calling thread uses the database.
class Dispatcher {
 public:
  enum class Mode {
    delegated,   // for a running agent's passes: sends nothing, and calls `wake`
    scheduled,   // for a running agent's target threads: obeys the back-off
    eager,       // tries everything once, regardless of the back-off but not of Retry-After
    persistent,  // the same, and its caller waits for a target that is down
  };

  // Whether the caller may wait for a target now, and whether it has had to put such a wait off.
  enum class Waiting { allowed, forbidden, put_off };

  // Does not connect yet. All arguments must outlive the dispatcher.
  Dispatcher(const config::Config& config, const cascade::Env& env, sql::Connection& db,
             const store::Store& store, std::optional<Duration> max_time = std::nullopt);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  // Abandons the batches in flight, and records what their targets have accepted.
  ~Dispatcher();

  // Sends for a few seconds, to the targets in `only` or else to all, and does not wait for a slow
  // one. Returns whether more may be due. Throws Halted if the run must end, or there is something
  // to send and Sexton is paused.
  bool deliver_some(const store::Names& only = {});

  // Sends until nothing is due or in flight.
  void deliver(const store::Names& only = {});

  // Whether a batch is in flight to one of the targets in `only`, or else to any.
  bool is_sending(const store::Names& only = {}) const;

  // Waits a moment for a batch in flight, and records it if it ends.
  void await_batch();

  Mode mode;
  Waiting waiting = Waiting::allowed;
  std::function<void()> wake;
  std::function<void(const LeasedBatch&)> on_recorded;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Sends the deliveries that retention or an orphan clean-up has queued, and returns a warning for
// each target that still has some. Inside the agent it does nothing, since the agent sends them.
std::vector<std::string> deliver_queued(const config::Config& config, const cascade::Env& env,
                                        sql::Connection& db, const store::Store& store,
                                        std::optional<Duration> max_time = std::nullopt);

}  // namespace sexton::targets
