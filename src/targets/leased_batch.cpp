#include "targets/leased_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/backoff.h"
#include "base/encoding.h"
#include "sql/inspector.h"
#include "store/reviews.h"
#include "targets/binding.h"

namespace sexton::targets {
namespace {

using namespace std::chrono_literals;
using Outcome = DeliveryAttempt::Outcome;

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

}  // namespace

void LeasedBatch::take(sql::Transaction& tx, const store::Store& store,
                       const store::RetryTime& retry_time, std::int64_t capacity) {
  deliveries_.clear();
  store::TargetState state = store::lock_target_state(tx, store, target_.name);
  if (state.holder != holder_ && !store::can_send_to(tx, store, target_.name, retry_time)) return;
  const auto find = [&](const store::RetryTime& when) {
    return store::find_due_deliveries(tx, store, target_.name, when, capacity);
  };
  // The first query reads a range of the index, however long the queue is.
  deliveries_ = find({retry_time.now});
  if (deliveries_.empty() && retry_time.eager_since) deliveries_ = find(retry_time);
  store::keep_first_of_lines(tx, store, deliveries_);
  if (deliveries_.empty()) return;
  former_outage_ = state.error;
  state.holder = holder_;
  state.held_until = tx.inspector().now() + target_.timeout * most_timeouts + lease_margin;
  store::save_target_state(tx, store, state);
}

void LeasedBatch::send(Sender& sender, const SenderContext& sender_context) {
  for (const store::Delivery& each : deliveries_) attempts_.push_back({each});
  DeliveryAttempts sound;
  for (DeliveryAttempt& attempt : attempts_) {
    if (const auto fault = fault_in(attempt.delivery, target_)) {
      attempt.fail(*fault);
    } else {
      sound.push_back(&attempt);
    }
  }
  is_abandoned_ = true;
  try {
    if (!sound.empty()) sender.send(sound);
    is_abandoned_ = false;
  } catch (const BatchAbandoned&) {
    return;
  } catch (const TargetUnavailable& unavailable) {
    // A run that is ending cuts its own request off, which says nothing about the target.
    is_abandoned_ = !sender_context.goes_on() && unavailable.retry_after == Duration::zero();
    if (is_abandoned_) return;
    outage_ = unavailable;
    for (DeliveryAttempt& attempt : attempts_) {
      if (attempt.outcome == Outcome::in_flight)
        attempt.fail(unavailable.what(), unavailable.retry_after);
    }
  }
}

void LeasedBatch::record_attempts(sql::Transaction& tx, const store::Store& store,
                                  Instant now) const {
  store::Ids delivered;
  std::map<std::int64_t, store::FileCounts> files;
  std::set<std::int64_t> with_new_cause;
  std::map<std::tuple<std::int64_t, std::string, Duration>, store::Ids> failed;
  for (const DeliveryAttempt& each : attempts_) {
    if (each.outcome == Outcome::delivered) {
      delivered.push_back(each.delivery.id);
      files[each.delivery.id] = each.files;
    }
    if (each.outcome == Outcome::failed)
      failed[{each.delivery.attempts + 1, each.cause, each.retry_after}].push_back(
          each.delivery.id);
    if (each.outcome == Outcome::failed && each.delivery.deletion &&
        each.cause != each.delivery.error)
      with_new_cause.insert(*each.delivery.deletion);
  }
  store::review_delayed(tx, store, {with_new_cause.begin(), with_new_cause.end()});
  // Some may have been withdrawn or given up meanwhile.
  store::Deliveries queued = store::read_deliveries(tx, store, delivered);
  for (store::Delivery& each : queued) each.files = files.at(each.id);
  store::close_deliveries(tx, store, queued, false);
  for (const auto& [how, ids] : failed) {
    const auto& [tries, error, retry_after] = how;
    const Duration delay = std::max(delivery_backoff.before_retry(tries - 1), retry_after);
    store::record_delivery_failure(tx, store, ids, {tries, error, now, now + delay});
  }
}

void LeasedBatch::record(sql::Transaction& tx, const store::Store& store) const {
  const store::TargetState before = store::lock_target_state(tx, store, target_.name);
  if (before.holder != holder_) return;
  const Instant now = tx.inspector().now();
  record_attempts(tx, store, now);
  store::TargetState state = is_abandoned_ ? before : store::TargetState{.target = target_.name};
  state.holder.clear();
  state.held_until.reset();
  if (outage_) {
    state.failures = before.failures + 1;
    state.tried_at = now;
    state.next_try = now + target_backoff.before_retry(before.failures);
    state.error = outage_->what();
    // A lease with no holder keeps every run away, even one that ignores the back-off.
    if (outage_->retry_after > Duration::zero()) state.held_until = now + outage_->retry_after;
  }
  store::save_target_state(tx, store, state);
}

std::string LeasedBatch::cause() const {
  if (outage_) return outage_->what();
  const auto failed = std::ranges::find(attempts_, Outcome::failed, &DeliveryAttempt::outcome);
  return failed == attempts_.end() ? "" : failed->cause;
}

bool LeasedBatch::has_advanced_a_purge() const {
  return std::ranges::any_of(attempts_, [](const DeliveryAttempt& each) {
    const store::Delivery& delivery = each.delivery;
    return each.outcome == Outcome::delivered && delivery.deletion &&
           (delivery.step == store::DeliveryStep::purge ||
            delivery.step == store::DeliveryStep::redact);
  });
}

}  // namespace sexton::targets
