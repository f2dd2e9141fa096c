#include "targets/dispatcher.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "sql/inspector.h"
#include "store/protection.h"
#include "store/reviews.h"
#include "targets/failed_deliveries.h"
#include "targets/file_usage.h"
#include "targets/leased_batch.h"
#include "targets/reuse.h"
#include "targets/send_threads.h"

namespace sexton::targets {
namespace {

using namespace std::chrono_literals;

constexpr Duration slice = 3s;

// A batch that takes longer is left in flight. Waiting this long first keeps the order of a run's
// statements the same from one run to the next, as long as the targets are healthy.
constexpr Duration prompt_answer = 100ms;

bool is_among(const store::Names& only, const std::string& target) {
  return only.empty() || std::ranges::count(only, target) > 0;
}

std::unique_ptr<Sender> sender_for(const config::Target& target,
                                   const SenderContext& sender_context) {
  if (std::holds_alternative<config::Redis>(target.kind))
    return redis_sender(target, sender_context);
  if (std::holds_alternative<config::Search>(target.kind))
    return search_sender(target, sender_context);
  if (std::holds_alternative<config::Files>(target.kind))
    return file_sender(target, sender_context);
  return webhook_sender(target, sender_context);
}

}  // namespace

struct Dispatcher::State {
  Dispatcher& owner;
  const config::Config& config;
  const cascade::Env& env;
  sql::Connection& db;
  const store::Store& store;
  cascade::RunControl run_control;
  std::atomic<bool> is_ending = false;
  SenderContext sender_context{
      env.clock, config.service, [this] { return !env.stop && !is_ending; },
      std::bind_front(&State::find_reused, this), std::bind_front(&State::find_usage, this)};
  std::optional<Instant> began;
  ReuseCheck reuse{config, store};
  std::map<std::string, std::unique_ptr<Sender>> senders;  // by target, as is the next
  std::map<std::string, std::unique_ptr<LeasedBatch>> in_flight;
  SendThreads threads;

  void read_for_sender(const std::function<void(sql::Transaction&)>& work) {
    threads.call_owner([&] {
      run_control.insist([&] {
        sql::Transaction tx(db, {.read_only = true});
        work(tx);
      });
    });
  }

  DeliveryAttempts find_reused(const config::Target& target, const DeliveryAttempts& attempts) {
    DeliveryAttempts reused;
    read_for_sender([&](sql::Transaction& tx) { reused = reuse.find(tx, target, attempts); });
    return reused;
  }

  void find_usage(const config::Target& target, std::vector<RowFile>& files) {
    read_for_sender(
        [&](sql::Transaction& tx) { find_file_usage(tx, reuse.bindings(tx), target, files); });
  }

  store::RetryTime retry_time(sql::Transaction& tx) {
    const Instant now = tx.inspector().now();
    if (!began) began = now;
    return {now, owner.mode == Mode::scheduled ? std::nullopt : began};
  }

  void write(const std::function<void(sql::Transaction&)>& work) const {
    sql::Transaction tx(db, {.lock_wait = config.batch.lock_wait});
    work(tx);
    tx.commit();
  }

  std::vector<const config::Target*> due_targets(const store::Names& only) {
    std::vector<const config::Target*> due;
    run_control.insist([&] {
      due.clear();
      sql::Transaction tx(db, {.read_only = true});
      const store::RetryTime now = retry_time(tx);
      for (const config::Target& target : config::targets_of(config)) {
        if (!is_among(only, target.name) || in_flight.contains(target.name)) continue;
        const store::TargetWork work = store::find_target_work(tx, store, target.name, now);
        if (work == store::TargetWork::none) continue;
        if (work == store::TargetWork::due_but_paused) throw cascade::Halted(cascade::Halt::paused);
        due.push_back(&target);
      }
    });
    return due;
  }

  void send_batch(const config::Target& target) {
    std::unique_ptr<Sender>& sender = senders[target.name];
    if (!sender) sender = sender_for(target, sender_context);
    auto taken = std::make_unique<LeasedBatch>(target);
    run_control.insist([&] {
      write([&](sql::Transaction& tx) {
        if (env.lease && store::read_fence_state(tx, store, {}).lease != *env.lease)
          throw cascade::Halted(cascade::Halt::deposed);
        taken->take(tx, store, retry_time(tx), sender->capacity());
      });
    });
    if (taken->empty()) return;
    LeasedBatch* batch = (in_flight[target.name] = std::move(taken)).get();
    threads.start(target.name,
                  [this, batch, to = sender.get()] { batch->send(*to, sender_context); });
    collect(prompt_answer);
  }

  // An outage delays every deletion in the target's queue, and their reviews say so to the owners.
  void report_outage(const std::string& target) {
    for (store::Ids page{0}; !page.empty();) {
      const std::int64_t after = page.back();
      const bool goes_on = run_control.persist([&] {
        write([&](sql::Transaction& tx) {
          page = store::find_deletions_queued_for(tx, store, target, after);
          store::review_delayed(tx, store, page);
        });
      });
      if (!goes_on) return;
    }
  }

  // Records the batches that end within `patience`, or have ended already.
  void collect(Duration patience) {
    for (const std::string& target : threads.wait(patience)) {
      // What was sent is recorded even if the run must end.
      const LeasedBatch& batch = *in_flight.at(target);
      const auto record = [&] { write([&](sql::Transaction& tx) { batch.record(tx, store); }); };
      try {
        record();
      } catch (const sql::Failure& failure) {
        if (failure.kind() != ErrorKind::transient) throw;
        run_control.insist(record);
      }
      if (config.stream && batch.has_new_outage()) report_outage(target);
      if (owner.on_recorded) owner.on_recorded(batch);
      in_flight.erase(target);
      threads.join(target);
    }
  }
};

Dispatcher::Dispatcher(const config::Config& config, const cascade::Env& env, sql::Connection& db,
                       const store::Store& store, std::optional<Duration> max_time)
    : mode(env.lease ? Mode::delegated : Mode::eager),
      state_(new State{*this, config, env, db, store, {env, {.max_time = max_time}}}) {}

Dispatcher::~Dispatcher() {
  state_->is_ending = true;
  state_->threads.close();
  try {
    for (const auto& entry : state_->in_flight)
      state_->write([&](sql::Transaction& tx) { entry.second->record(tx, state_->store); });
  } catch (const std::exception&) {
    return;  // The lease expires by itself, and the deliveries are sent again.
  }
}

bool Dispatcher::deliver_some(const store::Names& only) {
  State& run = *state_;
  if (config::targets_of(run.config).empty()) return false;
  if (mode == Mode::delegated) {
    if (wake) wake();
    return false;
  }
  for (const Duration end = run.run_control.now() + slice; run.run_control.now() < end;) {
    run.collect(Duration::zero());
    const std::vector<const config::Target*> due = run.due_targets(only);
    if (due.empty()) return false;
    for (const config::Target* target : due) run.send_batch(*target);
  }
  return true;
}

void Dispatcher::deliver(const store::Names& only) {
  while (true) {
    if (deliver_some(only)) continue;
    if (!is_sending()) return;
    await_batch();
  }
}

bool Dispatcher::is_sending(const store::Names& only) const {
  return std::ranges::any_of(state_->in_flight,
                             [&](const auto& entry) { return is_among(only, entry.first); });
}

void Dispatcher::await_batch() {
  State& run = *state_;
  const std::size_t before = run.in_flight.size();
  for (Duration waited{}; before > 0 && run.in_flight.size() == before && waited < 1s;
       waited += prompt_answer) {
    // This renews an agent's lease.
    if (!run.run_control.admit()) run.run_control.throw_if_ended();
    run.collect(prompt_answer);
  }
}

std::vector<std::string> deliver_queued(const config::Config& config, const cascade::Env& env,
                                        sql::Connection& db, const store::Store& store,
                                        std::optional<Duration> max_time) {
  if (config::targets_of(config).empty() || env.lease) return {};
  try {
    Dispatcher(config, env, db, store, max_time).deliver();
  } catch (const cascade::Halted&) {
    return {"some deliveries to targets may be left; the agent or the next run sends them"};
  }
  std::vector<std::string> warnings;
  cascade::RunControl(env, {}).persist([&] {
    sql::Transaction tx(db, {.read_only = true});
    warnings = alerts_of(config, store::read_backlog(tx, store), tx.inspector().now());
  });
  return warnings;
}

}  // namespace sexton::targets
