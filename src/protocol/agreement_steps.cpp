#include <algorithm>
#include <tuple>
#include <utility>

#include "protocol/stepper.h"

namespace sexton::protocol {

void Stepper::await(const Names& services) {
  protocol_.waiting_for = services;
  for (const std::string& service : services) protocol_.votes.try_emplace(service);
}

// Sequence numbers follow the clock, so that they still rise after a backup is restored.
void Stepper::answer(Reply reply, std::string reason) {
  protocol_.reply = effects_.reply = reply;
  protocol_.reply_number = std::max<std::int64_t>(
      protocol_.reply_number + 1, now_.time_since_epoch() / std::chrono::milliseconds(1));
  effects_.reason = std::move(reason);
}

void Stepper::operator()(const input::Announced& in) {
  if (!in.is_owned) {
    state_.source = Source::imposed;
    protocol_ = {.phase = Phase::cleared, .received = OwnerCommand::ordered};
    return;
  }
  protocol_.phase = state_.is_pending() ? Phase::agreeing : Phase::cleared;
  protocol_.review_at = now_;
  protocol_.published = OwnerCommand::deleted;
  effects_.commands = {OwnerCommand::deleted};
  await(in.subscribers);

  // Where the outcome of the first review is known already, apply it now and skip that review.
  if (state_.stage != Stage::marked || in.may_cascade || in.subscribers.empty()) return;
  if (state_.purge_at > now_) {
    protocol_.review_at = state_.purge_at;
  } else if (!state_.is_irrevocable() && !in.can_be_blocked) {
    protocol_.review_at.reset();
    protocol_.published = OwnerCommand::proposed;
    effects_.commands.push_back(OwnerCommand::proposed);
  }
}

void Stepper::operator()(const input::CommandReceived& in) {
  if (in.command < protocol_.received) return;
  if (state_.is_received()) protocol_.origin_reads_batches |= in.is_batched;
  if (state_.is_pending() && in.is_irrevocable && !state_.is_irrevocable() &&
      in.command != OwnerCommand::withdrawn) {
    state_.source = state_.is_received() ? Source::imposed : Source::capture;
    request_review();
  }
  if (in.command == OwnerCommand::withdrawn) return take_restore();
  if (in.command == OwnerCommand::reused) return take_reuse();
  if (in.command == OwnerCommand::ordered && protocol_.received != in.command) return take_order();
  if (state_.is_pending() && in.command == OwnerCommand::proposed && state_.purge_at > now_) {
    state_.purge_at = now_;
    request_review();
  }
  if (!state_.is_received()) {
    protocol_.published = std::max(protocol_.published, OwnerCommand::deleted);
  } else if (in.command != OwnerCommand::none && !state_.is_undone()) {
    // An owner that repeats itself may have missed the answer.
    if (std::exchange(protocol_.received, in.command) == in.command) protocol_.reply = Reply::none;
    reopen();
  }
}

void Stepper::take_restore() {
  if (state_.is_undone()) return;
  if (!state_.is_pending()) {
    effects_.is_too_late = state_.is_received();
    return;
  }
  (state_.is_received() ? protocol_.received : protocol_.published) = OwnerCommand::withdrawn;
  start_restore();
}

// An order to purge outranks a restore. The owner can have sent both only across a restored backup,
// or for an entity that left one deletion's scope and was purged with another of the same root.
void Stepper::take_order() {
  const bool has_started = !state_.is_pending() && !state_.is_undone();
  if (has_started && !state_.is_received()) return;
  protocol_.received = OwnerCommand::ordered;
  protocol_.reply = Reply::none;
  reopen();
  if (has_started) return;
  if (state_.is_undone()) {
    effects_.is_revived = true;
    state_.stage = Stage::recorded;
    state_.expire_at.reset();
    ++state_.revision;
  }
  set_status(Status::pending);
  state_.purge_at = std::min(state_.purge_at, now_);
  protocol_.phase = Phase::cleared;
  // There is no reply to send until the purge has run.
  protocol_.review_at.reset();
}

// If the owner purged without this service's agreement, no guard here kept the new entity's rows
// out. They cannot be told from the old entity's, so nothing is deleted.
void Stepper::take_reuse() {
  if (!state_.is_received() || std::exchange(state_.is_id_reused, true)) return;
  if (state_.status == Status::purged) state_.expire_at = state_.changed_at;
  const bool has_agreed = state_.source == Source::stream && protocol_.reply_number > 0;
  if (state_.is_pending() && !has_agreed) {
    start_restore();
    protocol_.received = OwnerCommand::ordered;
  } else if (state_.is_undone()) {
    reopen();
    protocol_.received = OwnerCommand::ordered;
  } else if (protocol_.received != OwnerCommand::ordered) {
    take_order();
  }
}

void Stepper::reopen() {
  state_.is_expired = false;
  if (protocol_.phase == Phase::finished) protocol_.phase = Phase::cleared;
  request_review();
}

// Replies with no number of their own are numbered by their time, which two may share. A purge is
// never taken back, whatever its number.
void Stepper::operator()(const input::AnswerReceived& in) {
  Vote& vote = protocol_.votes[in.service];
  const auto rank = [](const Vote& each) {
    return std::tuple(each.reply == Reply::purged, each.reply != Reply::none, each.number,
                      each.reply);
  };
  if (rank(in.vote) <= rank(vote)) return;
  if (in.vote.reply == Reply::purged) {
    std::erase_if(protocol_.caveats,
                  [&](const Caveat& each) { return each.service == in.service; });
    protocol_.caveats.insert(in.caveats.begin(), in.caveats.end());
  }
  vote = in.vote;
  (*this)(input::ReviewRequested());
}

void Stepper::operator()(const input::ReviewRequested& /*in*/) {
  if (protocol_.is_open()) protocol_.review_at = std::min(protocol_.review_at.value_or(now_), now_);
}

// A deletion that was pending when the stream was first configured joins the protocol here.
void Stepper::operator()(const input::Republished& /*in*/) {
  if (protocol_.phase == Phase::local) {
    if (!state_.is_pending()) return;
    protocol_.phase = Phase::agreeing;
  }
  protocol_.stamp = restate;
  reopen();
}

void Stepper::operator()(const input::Reviewed& in) {
  publish(in);
  if (in.stamp) protocol_.stamp = *in.stamp;
  await(in.waiting_for);
  if (state_.is_undone()) {
    finish_restore();
  } else if (state_.is_pending() && protocol_.received != OwnerCommand::ordered) {
    decide_phase(in);
  } else if (state_.status == Status::purged && in.waiting_for.empty()) {
    finish_purge(in);
  }
  const bool is_in_grace =
      state_.is_pending() && !state_.is_managed() && state_.purge_at > in.read_at;
  protocol_.review_at = is_in_grace ? std::optional(state_.purge_at) : std::nullopt;
}

void Stepper::publish(const input::Reviewed& in) {
  const OwnerCommand before =
      std::exchange(protocol_.published, std::max(protocol_.published, in.command));
  if (state_.is_received()) return;
  const bool is_restated = protocol_.stamp == restate;
  if (state_.is_id_reused && is_restated) {
    effects_.commands = {OwnerCommand::reused};
    return;
  }
  if (in.command != OwnerCommand::withdrawn && (before == OwnerCommand::none || is_restated))
    effects_.commands.push_back(OwnerCommand::deleted);
  if (in.command == OwnerCommand::deleted ||
      (in.command == OwnerCommand::proposed && !in.has_subscribers))
    return;
  if (in.command > before || is_restated) effects_.commands.push_back(in.command);
}

void Stepper::decide_phase(const input::Reviewed& in) {
  const std::string cause = state_.is_irrevocable() ? ""
                            : in.obstacle.empty()   ? in.refusal
                                                    : in.obstacle;
  const bool is_agreed = cause.empty() && in.waiting_for.empty();
  const bool is_due = state_.is_irrevocable() ? state_.purge_at <= in.read_at
                                              : in.command == OwnerCommand::proposed && is_agreed;
  const Phase before = std::exchange(
      protocol_.phase, is_due && !state_.is_managed() ? Phase::cleared : Phase::agreeing);
  // Once a deletion is cleared, the purge and not the review decides whether it is blocked.
  const bool stays_cleared = before == Phase::cleared && protocol_.phase == Phase::cleared;
  const bool is_new_cause = cause != state_.note;
  if (!cause.empty() && state_.status != Status::blocked) effects_.audit = "blocked";
  if (!stays_cleared && (!cause.empty() || state_.status == Status::blocked))
    set_status(cause.empty() ? Status::pending : Status::blocked, cause);
  if (!state_.is_received()) return;
  if (!cause.empty() && (is_new_cause || protocol_.reply != Reply::refused))
    answer(Reply::refused, cause);
  // The reply waits for the deliveries to targets. The last of them requests another review.
  if (is_agreed && !in.has_undelivered && protocol_.reply != reply_to(in.command))
    answer(reply_to(in.command));
}

// The owner does not wait for the answers to a restore, which outside participants do not send.
void Stepper::finish_restore() {
  protocol_.waiting_for.clear();
  protocol_.phase = Phase::finished;
  if (!state_.is_managed() || state_.status != Status::restored) return;
  if (state_.is_id_reused) {
    protocol_.caveats = {{.text = "it deleted nothing, since a new entity had the ID by then"}};
    answer(Reply::purged);
  } else if (protocol_.reply != Reply::restored) {
    answer(Reply::restored);
  }
}

void Stepper::finish_purge(const input::Reviewed& in) {
  protocol_.phase = Phase::finished;
  protocol_.caveats.insert(in.caveats.begin(), in.caveats.end());
  if (state_.is_received()) answer(Reply::purged);
}

}  // namespace sexton::protocol
