#include "app/agent/agent.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/retention_runs.h"
#include "base/backoff.h"
#include "erasure/install/mend.h"
#include "erasure/operations.h"
#include "erasure/requests.h"
#include "erasure/send_deliveries.h"
#include "erasure/tombstone_expiry.h"
#include "orphans/runs.h"
#include "retention/job.h"
#include "store/policy_runs.h"
#include "sync/expiry.h"

namespace sexton::agent {
namespace {

using namespace std::chrono_literals;
using cascade::Halt;

constexpr Duration longest_delay = 1min;

// How long a pass waits for open transactions. A running agent waits briefly, as it soon tries
// again; `--once` has no next pass.
constexpr Duration running_patience = 200ms;
constexpr Duration once_patience = 5s;

// A retention policy runs for this long before erasures get their turn.
constexpr Duration first_slice = 1min;

// The same for the work on orphans, which resumes where it stopped.
constexpr Duration orphans_slice = 10s;

// After retrying stuck work, the agent waits this many times as long as the retry took.
constexpr int stuck_work_delay_factor = 10;

// How often an idle agent polls the stream. That does not query the database.
constexpr Duration stream_poll_interval = 20ms;

constexpr Duration cleanup_interval = 10min;
constexpr Duration drift_check_interval = 2s;

}  // namespace

Agent::Agent(config::Config config, const cascade::Env& env,
             std::unique_ptr<transport::Stream> stream, bool is_once)
    : config_(std::move(config)), env_(env), sync_loop_(std::move(stream), env.clock, is_once) {
  erasure::Database database(config_, env_);
  const erasure::ErasurePlan plan(database, false);
  for (const config::Policy& policy : config_.retention) {
    if (!policy.every) {
      log(fmt::format("policy \"{}\" has no `every`, so the agent does not run it", policy.name));
    } else if (database.stale.empty()) {  // else the policies that are not affected must run
      const retention::Job job(config_, {.policies = {policy.name}}, env_);
    }
  }
  lease_.emplace(env_.connect(), database.store.home(), config_.agent.lease, env_.clock);
}

cascade::Env Agent::leased_env(bool is_once) {
  cascade::Env env = env_;
  env.lease = lease_->token();
  env.heartbeat = [this] { lease_->keep_alive(); };
  env.comes_back_soon = !is_once;
  return env;
}

bool Agent::become_active() {
  const store::Lease lease = lease_->claim();
  const std::string role =
      lease_->token() ? "active" : "standing by: the lease is with " + lease.holder;
  if (std::exchange(role_, role) != role) log(role);
  if (!lease_->token()) plans_.clear();
  return lease_->token().has_value();
}

bool Agent::run_once() {
  cascade::RunControl run_control(env_, {});
  std::optional<store::Lease> first;
  while (true) {
    store::Lease lease;
    run_control.insist([&] { lease = lease_->claim(); });
    if (lease_->token()) break;
    if (first && lease.expire_at != first->expire_at) {
      log("the active agent is " + lease.holder);
      return false;
    }
    first = lease;
    run_control.wait(200ms, "waiting for the lease of " + lease.holder);
  }
  // A new hold ends a pass, so that the next can plan for it.
  do {
    report_.halt.reset();
    work(true);
  } while (report_.halt == Halt::outdated && !policy_error_);
  if (policy_error_) throw Error(*policy_error_);
  return true;
}

void Agent::run(const std::atomic<bool>& interrupt) {
  while (!env_.stop && !interrupt) {
    attempt("the look for work", false, [&] {
      const bool is_active = become_active();
      start_or_stop_senders();
      if (is_active) work(false);
    });
    wait_for_work(interrupt);
  }
  senders_.reset();
}

void Agent::start_or_stop_senders() {
  if (senders_ && senders_->lease() != lease_->token()) senders_.reset();
  if (!senders_ && lease_->token())
    senders_ = std::make_unique<SenderTasks>(config_, leased_env(false));
}

// Waits until the next poll, or until the stream or a target has news.
void Agent::wait_for_work(const std::atomic<bool>& interrupt) {
  const Duration end = env_.clock.elapsed() + config_.agent.poll;
  while (!env_.stop && !interrupt && env_.clock.elapsed() < end) {
    env_.clock.sleep(std::min(end - env_.clock.elapsed(), stream_poll_interval));
    lease_->keep_alive();
    if (senders_ && (senders_->take_batch_ended() || sync_loop_.may_have_more())) return;
  }
}

// One task's failure never holds up another.
void Agent::attempt(const std::string& task, bool rethrow, const std::function<void()>& work) {
  Retry& retry = retries_[task];
  if (env_.clock.elapsed() < retry.until || env_.stop) return;
  try {
    work();
    if (std::exchange(retry, {}).delay > 0s) log(task + " works again");
  } catch (const cascade::Halted& halted) {
    report_.halt = halted.why;
  } catch (const Error& error) {
    if (rethrow) throw;
    // An unreachable server is retried often, so that the lease is renewed soon after its return.
    const Duration most = error.kind() == ErrorKind::transient ? 2s : longest_delay;
    retry.delay = Backoff{config_.agent.poll, most}.after(retry.delay);
    retry.until = env_.clock.elapsed() + retry.delay;
    log(fmt::format("{} failed, and will be tried again: {}{}", task, error.what(),
                    error.hint().empty() ? "" : "; " + error.hint()));
  }
}

DueWork Agent::find_due_work() {
  DueWork due_work;
  cascade::RunControl(env_, {}).insist(
      [&] { due_work = read_due_work(lease_->db(), lease_->store(), config_); });
  return due_work;
}

void Agent::work(bool is_once) {
  const DueWork due_work = find_due_work();
  store::DueWork found = due_work.found;
  if (due_work.is_paused) {
    if (logged_.insert("paused").second) log("paused, until `sexton resume`");
    report_.halt = Halt::paused;
    return;
  }
  if (logged_.erase("paused") > 0) log("resumed");
  if (is_once || env_.clock.elapsed() >= drift_check_due_)
    attempt("the check for drift", false, [&] { found.has_new_work |= look_for_drift(is_once); });
  if (senders_ && senders_->take_purge_delivered()) stuck_work_due_ = {};
  found.has_stuck_work &= is_once || env_.clock.elapsed() >= stuck_work_due_;
  // With no threads for the targets, the pass sends the deliveries.
  found.has_new_work |= is_once && config_.targets;
  if (found.has_new_work || found.has_stuck_work || found.has_expired || has_sync_work(found)) {
    attempt("erasure", is_once, [&] { erase(found, is_once); });
  }
  if (!is_once) log_stream();
  if (senders_ && sync_loop_.failure()) senders_->suspend_relay();
  for (const std::string& policy : due_work.policies) {
    try {
      attempt(fmt::format("policy \"{}\"", policy), is_once,
              [&] { retain(policy, due_work.now, is_once); });
    } catch (const Error& error) {
      if (!policy_error_) policy_error_ = error;
    }
  }
  // The events just consumed may include existence queries or their answers.
  if (is_once && config_.stream) found.has_orphan_work = find_due_work().found.has_orphan_work;
  const bool scans_orphans = found.has_orphan_work || (config_.orphans && !has_scanned_orphans_);
  if (scans_orphans) attempt("the work on orphans", is_once, [&] { work_on_orphans(is_once); });
  // Retention and orphan clean-up may have deleted entities that other services or targets must be
  // notified of.
  if (is_once && (config_.stream || config_.targets) &&
      (scans_orphans || !due_work.policies.empty())) {
    attempt("erasure", true, [&] { erase({.has_stuck_work = true}, true); });
  }
}

// A migration or an install may still be under way, so a running agent mends only what two looks in
// a row have found. Returns whether it has mended anything.
bool Agent::look_for_drift(bool is_once) {
  using Kind = erasure::DriftReport::Kind;
  drift_check_due_ = env_.clock.elapsed() + drift_check_interval;
  erasure::DriftReport drift;
  plans_.run(leased_env(is_once), {}, [&](const erasure::Run& run) { drift = run.drift(); });
  const bool has_settled = std::exchange(last_drift_, drift.lines) == drift.lines;
  if (!has_settled && drift.kind != Kind::none && drift.kind != Kind::schema) log(drift.text());
  if (drift.kind != Kind::schema || !(has_settled || is_once)) return false;
  cascade::Env env = leased_env(is_once);
  env.comes_back_soon = true;
  erasure::Database database(config_, env);
  if (!erasure::mend(database, "agent")) return false;
  log(fmt::format("mended the guards and views: {}", fmt::join(drift.lines, "; ")));
  plans_.clear();
  stuck_work_due_ = {};
  return true;
}

// Where no plan can be made, requests still get their tombstones, and so their events.
void Agent::read_requests_alone() {
  try {
    erasure::Database database(config_, leased_env(false));
    erasure::Run run(database);
    erasure::read_requests(run);
    report_.requested += run.summary.requested;
  } catch (const Error& error) {
    env_.observer.detail(fmt::format("requests were not read: {}", error.what()));
  }
}

bool Agent::has_sync_work(const store::DueWork& found) {
  if (!sync_loop_.is_up()) return false;
  return found.has_sync_work || env_.clock.elapsed() >= cleanup_due_ ||
         sync_loop_.has_news(found.progress);
}

void Agent::log_stream() {
  const auto& failure = sync_loop_.failure();
  const std::string text =
      failure ? failure->what() + (failure->hint().empty() ? "" : "; " + failure->hint()) : "";
  if (std::exchange(stream_error_, text) == text) return;
  log(failure ? "the stream is out of reach, and will be tried again: " + text
              : "the stream works again");
}

void Agent::run_erasure_steps(erasure::Run& run, const store::DueWork& found, bool is_once) {
  const Duration started = env_.clock.elapsed();
  if (is_once) run.dispatcher().mode = targets::Dispatcher::Mode::eager;
  if (senders_) {
    run.dispatcher().wake = [this] { senders_->wake_targets(); };
    run.wake_relay = [this] { senders_->wake_relay(); };
  }
  bool retries = found.has_stuck_work;
  erasure::wait_for_targets_last(run, [&] {
    // The second time, the deletions that waited for a target are among the stuck ones.
    sync_loop_.round(run, std::exchange(retries, true), [&](bool retry) {
      erasure::do_ready_work(run, is_once ? once_patience : running_patience, retry);
    });
  });
  if (found.has_expired) erasure::expire_tombstones(run);
  if (started >= cleanup_due_) {
    sync::delete_expired(run);
    cleanup_due_ = started + cleanup_interval;
  }
  if (found.has_stuck_work || is_once) sync::note_outstanding(run, is_once);
}

void Agent::erase(const store::DueWork& found, bool is_once) {
  const Duration started = env_.clock.elapsed();
  erasure::Report done;
  try {
    plans_.run(leased_env(is_once), {}, [&](erasure::Run& run) {
      done = run.finish([&] { run_erasure_steps(run, found, is_once); });
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage && !is_once) read_requests_alone();
    throw;
  }
  if (found.has_stuck_work) {
    const Duration now = env_.clock.elapsed();
    stuck_work_due_ = now + (now - started) * stuck_work_delay_factor;
    report_.blocked.clear();
    report_.waiting.clear();
  }
  report_.add(done);
  log_erasure(done);
}

void Agent::log_erasure(const erasure::Report& done) {
  if (done.requested + done.purged + done.restored > 0) {
    log(fmt::format("{} requested, {} purged, {} restored; {} rows changed", done.requested,
                    done.purged, done.restored, total(done.tables)));
  }
  std::set<std::string> lines;
  for (const auto* list : {&report_.blocked, &report_.waiting}) {
    for (const erasure::UnfinishedDeletion& each : *list)
      lines.insert(fmt::format("{} is held up: {}", each.name, each.cause));
  }
  lines.insert(done.warnings.begin(), done.warnings.end());
  for (const std::string& line : lines) {
    if (!logged_.contains(line)) log(line);
  }
  logged_ = std::move(lines);
}

void Agent::work_on_orphans(bool is_once) {
  cascade::Limits limits;
  if (!is_once) limits.max_time = orphans_slice;
  plans_.run(leased_env(is_once), limits, [&](erasure::Run& run) {
    const orphans::Links links(run.database);
    orphans::ScanScheduler scheduler(run, links, {.keeps_hours = true});
    orphans::do_due_work(run, scheduler);
    has_scanned_orphans_ = true;
    add(report_.tables, scheduler.cleaned.tables);
    for (const std::string& line : orphans::log_lines_of(run.database, scheduler)) log(line);
  });
}

// A failed run is recorded too, unless the database cannot be reached.
retention::Report Agent::run_policy(const retention::Request& request, Instant began,
                                    bool is_once) {
  const Duration started = env_.clock.elapsed();
  std::optional<retention::Job> job;
  try {
    return job.emplace(config_, request, leased_env(is_once)).run();
  } catch (const Error& error) {
    store::PolicyRun run{.policy = request.policies.front(),
                         .began_at = began,
                         .took = env_.clock.elapsed() - started,
                         .fault = error.what()};
    if (job && total(job->so_far().tables) > 0) run.tables = job->so_far().tables;
    if (error.kind() != ErrorKind::transient) store::save_run(lease_->db(), lease_->store(), run);
    throw;
  }
}

void Agent::retain(const std::string& policy, Instant began, bool is_once) {
  Duration& slice = slices_.try_emplace(policy, first_slice).first->second;
  retention::Request request{.policies = {policy}};
  if (!is_once) request.limits.max_time = slice;
  if (!is_once) request.bounds = &bounds_;
  const Duration started = env_.clock.elapsed();
  const retention::Report done = run_policy(request, began, is_once);
  add(report_.tables, done.tables);
  if (total(done.tables) > 0 || done.blocked_roots() > 0) {
    log(fmt::format("policy \"{}\": {} rows changed, {} roots blocked", policy, total(done.tables),
                    done.blocked_roots()));
  }
  for (const std::string& warning : done.warnings) log(warning);
  // Each slice starts from the oldest row, and blocked roots may take all of a short one.
  slice = done.halt == Halt::max_time && total(done.tables) == 0 ? slice * 2 : first_slice;
  if (done.halt) report_.halt = done.halt;
  if (!done.halt || done.halt == Halt::contended)
    store::save_schedule(lease_->db(), lease_->store(), policy, began);
  if (done.halt && total(done.tables) == 0) return;
  store::save_run(lease_->db(), lease_->store(),
                  {policy,
                   began,
                   env_.clock.elapsed() - started,
                   !done.halt,
                   done.blocked_roots(),
                   done.tables,
                   {},
                   app::notes_of(done)});
}

}  // namespace sexton::agent
