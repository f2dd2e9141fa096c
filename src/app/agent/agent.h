#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "app/agent/due_work.h"
#include "app/agent/lease.h"
#include "app/agent/plan_cache.h"
#include "app/agent/sender_tasks.h"
#include "erasure/run.h"
#include "retention/job.h"
#include "sync/sync_loop.h"

namespace sexton::agent {

// Runs erasure, retention and orphan scans whenever they are due, while it holds the lease.
class Agent {
 public:
  // Checks the config against the database, and throws a usage error if it cannot be worked with.
  // `stream` is the config's, if it has one. `is_once` says whether run_once will be called.
  Agent(config::Config config, const cascade::Env& env, std::unique_ptr<transport::Stream> stream,
        bool is_once);

  // Does all work that is ready. It waits for a lease to run out, but not for one that is renewed.
  // Returns whether it was the active agent.
  bool run_once();

  // Works until the run is asked to stop or `interrupt` is set. A task that fails is logged, and
  // tried again later.
  void run(const std::atomic<bool>& interrupt);

  // Why the stream is unreachable, if it is.
  const std::optional<transport::Unavailable>& failure() const { return sync_loop_.failure(); }

  // The totals of all that the agent has done.
  const erasure::Report& report() const { return report_; }

 private:
  bool become_active();
  void start_or_stop_senders();
  void wait_for_work(const std::atomic<bool>& interrupt);
  DueWork find_due_work();
  void work(bool is_once);
  bool look_for_drift(bool is_once);
  void read_requests_alone();
  bool has_sync_work(const store::DueWork& found);
  void erase(const store::DueWork& found, bool is_once);
  void run_erasure_steps(erasure::Run& run, const store::DueWork& found, bool is_once);
  void log_erasure(const erasure::Report& done);
  void log_stream();
  retention::Report run_policy(const retention::Request& request, Instant began, bool is_once);
  void retain(const std::string& policy, Instant began, bool is_once);
  void work_on_orphans(bool is_once);
  void attempt(const std::string& task, bool rethrow, const std::function<void()>& work);
  cascade::Env leased_env(bool is_once);
  void log(const std::string& line) const { env_.observer.notice(line); }

  config::Config config_;
  cascade::Env env_;
  std::optional<LeaseHolder> lease_;
  PlanCache plans_{config_};
  sync::SyncLoop sync_loop_;
  std::unique_ptr<SenderTasks> senders_;  // only while `run` holds the lease
  std::string stream_error_;              // as last logged
  Duration cleanup_due_{};                // zero at first, so a new agent always runs a round
  // The config may be new, so the first pass over orphans runs even if none is due.
  bool has_scanned_orphans_ = false;
  erasure::Report report_;
  std::string role_;  // as last logged
  std::set<std::string> logged_;
  Duration stuck_work_due_{};
  Duration drift_check_due_{};
  std::vector<std::string> last_drift_;
  std::optional<Error> policy_error_;       // the first, which `run_once` throws when all have run
  std::map<std::string, Duration> slices_;  // by policy
  retention::Bounds bounds_;

  struct Retry {
    Duration delay{};
    Duration until{};
  };
  std::map<std::string, Retry> retries_;  // by task
};

}  // namespace sexton::agent
