#include "agent/agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "erasure/passes.h"
#include "erasure/settle.h"
#include "retention/job.h"

namespace sexton::agent {
namespace {

using namespace std::chrono_literals;
using cascade::Halt;

constexpr Duration longest_delay = 1min;

// The agent comes back for a late writer sooner than it waits for one.
constexpr Duration brief_patience = 200ms;
constexpr Duration last_patience = 5s;

// A policy gives way to erasures this often.
constexpr Duration first_slice = 1min;

// Looking again at what is stuck takes no more than this share of the agent's time.
constexpr int stuck_work_share = 10;

}  // namespace

Agent::Agent(config::Config config, const cascade::Surroundings& surroundings)
    : config_(std::move(config)), surroundings_(surroundings) {
  erasure::Site site(config_, surroundings_);
  const erasure::Service service(site, {}, false);
  for (const config::Policy& policy : config_.retention) {
    if (policy.every) {
      const retention::Job job(config_, {.policies = {policy.name}}, surroundings_);
    } else {
      say(fmt::format("policy \"{}\" has no `every`, so the agent does not run it", policy.name));
    }
  }
  lease_.emplace(surroundings_.connect(), site.store.home(), config_.agent.lease,
                 surroundings_.clock);
}

cascade::Surroundings Agent::leased() {
  cascade::Surroundings surroundings = surroundings_;
  surroundings.lease = lease_->token();
  surroundings.heartbeat = [this] { lease_->keep_alive(); };
  return surroundings;
}

bool Agent::become_active() {
  const state::Lease lease = lease_->claim();
  const std::string role =
      lease_->token() ? "active" : "standing by: the lease is with " + lease.holder;
  if (std::exchange(role_, role) != role) say(role);
  return lease_->token().has_value();
}

bool Agent::run_once() {
  cascade::Pace pace(surroundings_, {});
  std::optional<state::Lease> first;
  while (true) {
    state::Lease lease;
    pace.insist([&] { lease = lease_->claim(); });
    if (lease_->token()) break;
    if (first && lease.expire_at != first->expire_at) {
      say("the active agent is " + lease.holder);
      return false;
    }
    first = lease;
    pace.wait(200ms, "waiting for the lease of " + lease.holder);
  }
  // A new hold ends a pass, so that the next can plan for it.
  do {
    report_.halt.reset();
    work(true);
  } while (report_.halt == Halt::outdated);
  return true;
}

void Agent::run(const std::atomic<bool>& interrupt) {
  const auto must_end = [&] { return surroundings_.stop || interrupt; };
  while (!must_end()) {
    attempt("the look for work", false, [&] {
      if (become_active()) work(false);
    });
    const Duration end = surroundings_.clock.elapsed() + config_.agent.poll;
    while (!must_end() && surroundings_.clock.elapsed() < end) {
      surroundings_.clock.sleep(std::min<Duration>(config_.agent.poll, 50ms));
      lease_->keep_alive();
    }
  }
}

// One task's failure never holds up another.
void Agent::attempt(const std::string& task, bool rethrow, const std::function<void()>& work) {
  Trouble& trouble = troubles_[task];
  if (surroundings_.clock.elapsed() < trouble.until || surroundings_.stop) return;
  try {
    work();
    if (std::exchange(trouble, {}).delay > 0s) say(task + " works again");
  } catch (const cascade::Halted& halted) {
    report_.halt = halted.why;
  } catch (const Error& error) {
    if (rethrow) throw;
    // A server that is away is asked often, so that the lease is renewed soon after its return.
    const Duration most = error.kind() == ErrorKind::transient ? 2s : longest_delay;
    trouble.delay = std::min(std::max(trouble.delay * 2, config_.agent.poll), most);
    trouble.until = surroundings_.clock.elapsed() + trouble.delay;
    say(fmt::format("{} failed, and will be tried again: {}{}", task, error.what(),
                    error.hint().empty() ? "" : "; " + error.hint()));
  }
}

void Agent::work(bool is_thorough) {
  Agenda agenda;
  cascade::Pace(surroundings_, {}).insist([&] {
    agenda = read_agenda(lease_->db(), lease_->store(), config_);
  });
  if (agenda.is_paused) {
    if (said_.insert("paused").second) say("paused, until `sexton resume`");
    report_.halt = Halt::paused;
    return;
  }
  if (said_.erase("paused") > 0) say("resumed");
  agenda.has_stuck_work &= is_thorough || surroundings_.clock.elapsed() >= stuck_work_due_;
  if (agenda.has_new_work || agenda.has_stuck_work || agenda.has_expired) {
    attempt("erasure", is_thorough,
            [&] { erase(agenda, is_thorough ? last_patience : brief_patience); });
  }
  for (const std::string& policy : agenda.policies) {
    attempt(fmt::format("policy \"{}\"", policy), is_thorough,
            [&] { retain(policy, agenda.now, is_thorough); });
  }
}

void Agent::erase(const Agenda& agenda, Duration patience) {
  const Duration started = surroundings_.clock.elapsed();
  erasure::Site site(config_, leased());
  erasure::Service service(site, {}, false);
  const erasure::Report done = service.finish([&] {
    erasure::do_ready_work(service, patience, agenda.has_stuck_work);
    if (agenda.has_expired) erasure::expire_tombstones(service);
  });
  if (agenda.has_stuck_work) {
    const Duration now = surroundings_.clock.elapsed();
    stuck_work_due_ = now + (now - started) * stuck_work_share;
    report_.blocked.clear();
    report_.waiting.clear();
  }
  report_.add(done);
  if (done.requested + done.purged + done.restored > 0) {
    say(fmt::format("{} requested, {} purged, {} restored; {} rows changed", done.requested,
                    done.purged, done.restored, total(done.tables)));
  }
  std::set<std::string> lines;
  for (const auto* list : {&report_.blocked, &report_.waiting}) {
    for (const erasure::Outstanding& each : *list)
      lines.insert(fmt::format("{} is held up: {}", each.name, each.cause));
  }
  lines.insert(done.warnings.begin(), done.warnings.end());
  for (const std::string& line : lines) {
    if (!said_.contains(line)) say(line);
  }
  said_ = std::move(lines);
}

void Agent::retain(const std::string& policy, Instant began, bool is_thorough) {
  Duration& slice = slices_.try_emplace(policy, first_slice).first->second;
  retention::Request request{.policies = {policy}};
  if (!is_thorough) request.limits.max_time = slice;
  const retention::Report done = retention::Job(config_, request, leased()).run();
  add(report_.tables, done.tables);
  if (total(done.tables) > 0 || done.blocked_roots() > 0) {
    say(fmt::format("policy \"{}\": {} rows changed, {} roots blocked", policy, total(done.tables),
                    done.blocked_roots()));
  }
  for (const std::string& warning : done.warnings) say(warning);
  // Each slice starts from the oldest row, and blocked roots may take all of a short one.
  slice = done.halt == Halt::max_time && total(done.tables) == 0 ? slice * 2 : first_slice;
  if (done.halt) report_.halt = done.halt;
  if (!done.halt || done.halt == Halt::contended)
    note_run(lease_->db(), lease_->store(), policy, began);
}

}  // namespace sexton::agent
