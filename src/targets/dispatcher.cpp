#include "targets/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/backoff.h"
#include "base/encoding.h"
#include "base/ids.h"
#include "sql/inspector.h"
#include "store/delivery_schedule.h"
#include "targets/binding.h"
#include "targets/failed_deliveries.h"
#include "targets/reuse.h"
#include "targets/sender.h"

namespace sexton::targets {
namespace {

using namespace std::chrono_literals;
using sql::Sql;
using Outcome = DeliveryAttempt::Outcome;

constexpr Duration slice = 3s;

// A target that recovers is noticed within a minute. The failure of a single delivery seldom clears
// by itself, so it is retried less often.
constexpr Backoff target_backoff{1s, 1min};
constexpr Backoff delivery_backoff{1s, 5min};

// The lease also covers the transactions before and after sending.
constexpr Duration lease_margin = 2s;

// Returns why this delivery can never succeed, or nothing.
std::optional<std::string> fault_in(const store::Delivery& delivery, const config::Target& target) {
  const bool is_webhook = std::holds_alternative<config::Webhook>(target.kind);
  if (is_webhook == delivery.event_id.empty()) return "it was queued for another kind of target";
  store::Names columns = target.columns();
  if (is_webhook)
    columns.insert(columns.end(), delivery.columns.begin(),
                   delivery.columns.begin() + delivery.key_size);
  for (const std::string& column : columns) {
    const std::optional<sql::Cell> cell = delivery.cell(column);
    if (!cell) return fmt::format("it was queued before the target read {}", column);
    if (cell->bytes.size() > longest_value)
      return fmt::format("the row's {} is over {} bytes", column, longest_value);
    if (!std::holds_alternative<config::Redis>(target.kind) &&
        !sexton::decode(std::string(cell->bytes), "UTF-8").whole)
      return fmt::format("the row's {} is not UTF-8", column);
  }
  return std::nullopt;
}

std::unique_ptr<Sender> sender_for(const config::Target& target,
                                   const SenderContext& sender_context) {
  if (std::holds_alternative<config::Redis>(target.kind))
    return redis_sender(target, sender_context);
  if (std::holds_alternative<config::Search>(target.kind))
    return search_sender(target, sender_context);
  return webhook_sender(target, sender_context);
}

// One batch, from taking the target's lease to giving it back.
struct LeasedBatch {
  const config::Target& target;
  std::string holder = random_uuid();
  store::Deliveries deliveries;
  std::vector<DeliveryAttempt> attempts;
  std::optional<std::string> outage;

  void take(sql::Transaction& tx, const store::Store& store, const store::RetryTime& retry_time,
            std::int64_t capacity) {
    deliveries.clear();
    store::TargetState state = store::lock_target_state(tx, store, target.name);
    if (state.holder != holder && !store::can_send_to(tx, store, target.name, retry_time)) return;
    const auto find = [&](const store::RetryTime& when) {
      return store::find_due_deliveries(tx, store, target.name, when, capacity);
    };
    // The first query reads a range of the index, however long the queue is.
    deliveries = find({retry_time.now});
    if (deliveries.empty() && retry_time.eager_since) deliveries = find(retry_time);
    store::keep_first_of_lines(tx, store, deliveries);
    if (deliveries.empty()) return;
    state.holder = holder;
    state.held_until = tx.inspector().now() + target.timeout * most_timeouts + lease_margin;
    store::save_target_state(tx, store, state);
  }

  void send(Sender& sender) {
    for (const store::Delivery& each : deliveries) attempts.push_back({each});
    DeliveryAttempts sound;
    for (DeliveryAttempt& attempt : attempts) {
      if (const auto fault = fault_in(attempt.delivery, target)) {
        attempt.fail(*fault);
      } else {
        sound.push_back(&attempt);
      }
    }
    try {
      if (!sound.empty()) sender.send(sound);
    } catch (const TargetUnavailable& unavailable) {
      outage = unavailable.what();
      for (DeliveryAttempt& attempt : attempts) {
        if (attempt.outcome == Outcome::in_flight) attempt.fail(*outage);
      }
    }
  }

  // Does nothing the second time, or after another run has taken the lease.
  void record(sql::Transaction& tx, const store::Store& store) const {
    const store::TargetState before = store::lock_target_state(tx, store, target.name);
    if (before.holder != holder) return;
    const Instant now = tx.inspector().now();
    store::Ids delivered;
    std::map<std::pair<std::int64_t, std::string>, store::Ids> failed;
    for (const DeliveryAttempt& each : attempts) {
      if (each.outcome == Outcome::delivered) delivered.push_back(each.delivery.id);
      if (each.outcome == Outcome::failed)
        failed[{each.delivery.attempts + 1, each.cause}].push_back(each.delivery.id);
    }
    // Some may have been withdrawn or given up meanwhile.
    store::close_deliveries(tx, store, store::read_deliveries(tx, store, delivered), false);
    for (const auto& [how, ids] : failed) {
      const auto& [tries, error] = how;
      store::record_delivery_failure(
          tx, store, ids, {tries, error, now, now + delivery_backoff.before_retry(tries - 1)});
    }
    store::TargetState state{.target = target.name};
    if (outage) {
      state.failures = before.failures + 1;
      state.tried_at = now;
      state.next_try = now + target_backoff.before_retry(before.failures);
      state.error = *outage;
    }
    store::save_target_state(tx, store, state);
  }
};

}  // namespace

struct Dispatcher::State {
  const config::Config& config;
  sql::Connection& db;
  const store::Store& store;
  SenderContext sender_context;
  cascade::RunControl run_control;
  std::optional<Instant> began;
  std::map<std::string, std::unique_ptr<Sender>> senders;
  ReuseCheck reuse{config, store};

  DeliveryAttempts find_reused(const config::Target& target, const DeliveryAttempts& attempts) {
    DeliveryAttempts reused;
    run_control.insist([&] {
      sql::Transaction tx(db, {.read_only = true});
      reused = reuse.find(tx, target, attempts);
    });
    return reused;
  }

  store::RetryTime retry_time(sql::Transaction& tx, bool is_eager) {
    const Instant now = tx.inspector().now();
    if (!began) began = now;
    return {now, is_eager ? began : std::nullopt};
  }

  void write(const std::function<void(sql::Transaction&)>& work) const {
    sql::Transaction tx(db, {.lock_wait = config.batch.lock_wait});
    work(tx);
    tx.commit();
  }

  std::vector<const config::Target*> due_targets(bool is_eager) {
    std::vector<const config::Target*> due;
    run_control.insist([&] {
      due.clear();
      sql::Transaction tx(db, {.read_only = true});
      const store::RetryTime now = retry_time(tx, is_eager);
      for (const config::Target& target : config::targets_of(config)) {
        const store::TargetWork work = store::find_target_work(tx, store, target.name, now);
        if (work == store::TargetWork::none) continue;
        if (work == store::TargetWork::due_but_paused) throw cascade::Halted(cascade::Halt::paused);
        due.push_back(&target);
      }
    });
    return due;
  }

  void send_batch(const config::Target& target, bool is_eager) {
    std::unique_ptr<Sender>& sender = senders[target.name];
    if (!sender) sender = sender_for(target, sender_context);
    LeasedBatch batch{target};
    run_control.insist([&] {
      write([&](auto& tx) { batch.take(tx, store, retry_time(tx, is_eager), sender->capacity()); });
    });
    if (batch.deliveries.empty()) return;
    batch.send(*sender);
    // What was sent is recorded even if the run must end.
    const auto record = [&] { write([&](auto& tx) { batch.record(tx, store); }); };
    try {
      record();
    } catch (const sql::Failure& failure) {
      if (failure.kind() != ErrorKind::transient) throw;
      run_control.insist(record);
    }
  }
};

Dispatcher::Dispatcher(const config::Config& config, const cascade::Env& env, sql::Connection& db,
                       const store::Store& store, std::optional<Duration> max_time)
    : mode(env.lease ? Mode::sparing : Mode::eager),
      state_(new State{config,
                       db,
                       store,
                       {env.clock, config.service,
                        [&env] {
                          if (env.heartbeat) env.heartbeat();
                          return !env.stop;
                        },
                        [this](const config::Target& target, const DeliveryAttempts& attempts) {
                          return state_->find_reused(target, attempts);
                        }},
                       {env, {.max_time = max_time}}}) {}

Dispatcher::~Dispatcher() = default;

bool Dispatcher::deliver_some() {
  State& run = *state_;
  if (config::targets_of(run.config).empty()) return false;
  const bool is_eager = mode != Mode::sparing;
  for (const Duration end = run.run_control.now() + slice; run.run_control.now() < end;) {
    const std::vector<const config::Target*> due = run.due_targets(is_eager);
    if (due.empty()) return false;
    for (const config::Target* target : due) run.send_batch(*target, is_eager);
  }
  return true;
}

void Dispatcher::deliver() {
  while (deliver_some() && mode != Mode::sparing) {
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

Sql any_is_due(const config::Config& config, const store::Store& store, Instant now) {
  std::vector<Sql> each;
  for (const config::Target& target : config::targets_of(config))
    each.push_back(store::has_due_delivery(store, target.name, {now}));
  return each.empty() ? Sql() : sql::any_of(each);
}

}  // namespace sexton::targets
