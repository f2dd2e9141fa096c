#include <algorithm>
#include <utility>

#include "protocol/stepper.h"

namespace sexton::protocol {

void Stepper::set_status(Status to, std::string note) {
  if (to != state_.status) request_review();
  if (to != state_.status || note != state_.note) state_.changed_at = now_;
  state_.status = to;
  state_.note = std::move(note);
}

void Stepper::request_review() {
  if (protocol_.phase != Phase::local) protocol_.review_at = now_;
}

void Stepper::start_restore() {
  set_status(Status::restoring);
  ++state_.revision;
  effects_.audit = "restored";
}

// A deletion by retention is confirmed at once, since it cannot be undone.
void Stepper::operator()(const input::Recorded& in) {
  const bool has_expired = in.source == Source::retention || in.source == Source::expiry;
  state_.source = in.source;
  state_.status = has_expired ? Status::confirmed : Status::pending;
  state_.stage = in.source == Source::expiry ? Stage::deleted
                 : in.needs_marking          ? Stage::recorded
                                             : Stage::marked;
  state_.purge_at = in.purge_at;
  state_.changed_at = now_;
  effects_.audit = has_expired ? "expired" : "requested";
  if (in.origin) protocol_ = {.phase = Phase::agreeing, .review_at = now_, .origin = *in.origin};
}

// A captured DELETE takes over a deletion that was asked for, which can then not be restored.
void Stepper::operator()(const input::Repeated& in) {
  // A soft delete can repeat only after it was undone, so its grace period starts again. Once the
  // entity is erased in another way, the application cannot undo that.
  if (state_.source == Source::mark && state_.is_pending()) {
    if (in.source == Source::mark && in.purge_at)
      state_.purge_at = std::max(state_.purge_at, *in.purge_at);
    state_.source = in.source.value_or(Source::mark);
  }
  if (in.is_captured) state_.source = Source::capture;
  request_review();
  if (!in.waives_grace || !state_.is_pending() || state_.purge_at <= now_) return;
  state_.purge_at = now_;
  effects_.audit = "grace waived";
}

void Stepper::operator()(const input::RowExpired& /*in*/) {
  state_.source = Source::expiry;
  state_.purge_at = std::min(state_.purge_at, now_);
  request_review();
}

void Stepper::operator()(const input::MarkingStarted& /*in*/) {
  ++state_.revision;
  state_.stage = Stage::recorded;
  request_review();
}

void Stepper::operator()(const input::MarkingEnded& in) {
  state_.stage = Stage::marked;
  if (state_.note == locked_note) state_.note.clear();
  if (state_.status == Status::pending && !in.refusal.empty()) state_.note = in.refusal;
}

void Stepper::operator()(const input::LockMet& /*in*/) {
  state_.note = locked_note;
}

// The cause stays out of the audit log, since the database's own message may quote a row.
void Stepper::operator()(const input::Obstructed& in) {
  if (state_.note == in.cause) return;
  if (state_.status != Status::blocked)
    effects_.audit = state_.is_pending() ? "blocked" : "stalled";
  set_status(state_.is_pending() ? Status::blocked : state_.status, in.cause);
  if (state_.is_managed()) request_review();  // which reports the cause to the owner
}

void Stepper::operator()(const input::PurgeStarted& in) {
  set_status(Status::confirmed);
  if (in.is_whole) state_.stage = Stage::deleted;
  ++state_.revision;
}

void Stepper::operator()(const input::ChunkDeleted& in) {
  ++state_.revision;
  state_.awaited.reset();
  state_.stage = std::max(state_.stage, in.is_last ? Stage::deleted : Stage::deleting);
  if (in.is_last) state_.note.clear();
}

void Stepper::operator()(const input::WritersAwaited& in) {
  if (state_.is_managed() && state_.note.empty()) request_review();
  state_.awaited = in.writers;
  state_.note = in.note;
}

void Stepper::operator()(const input::PurgeFinished& in) {
  set_status(Status::purged);
  state_.expire_at = state_.is_id_reused ? now_ : now_ + in.ttl;
  state_.awaited.reset();
  effects_.audit = "purged";
  // The order does not wait for the review, so subscribers purge one batch while this does the
  // next.
  if (!protocol_.is_open() || state_.is_received() || protocol_.published == OwnerCommand::none ||
      std::exchange(protocol_.published, OwnerCommand::ordered) == OwnerCommand::ordered)
    return;
  effects_.commands = {OwnerCommand::ordered};
}

// A deletion that has given up its ID would take the new entity's rows.
void Stepper::operator()(const input::LateRowsFound& /*in*/) {
  if (state_.is_id_reused || state_.is_expired) return;
  set_status(Status::confirmed);
  // A late row may be an entity, whose subscribers must answer before the deletion is finished.
  if (protocol_.phase == Phase::finished) protocol_.phase = Phase::cleared;
  ++state_.revision;
  state_.expire_at.reset();
  effects_.audit = "late rows found";
}

void Stepper::operator()(const input::RestoreStarted& /*in*/) {
  if (protocol_.is_open() && !state_.is_received()) {
    protocol_.published = OwnerCommand::withdrawn;
    effects_.commands = {OwnerCommand::withdrawn};
  }
  start_restore();
}

void Stepper::operator()(const input::RestoreRefused& in) {
  state_.note = in.cause;
}

void Stepper::operator()(const input::RestoreFinished& in) {
  set_status(Status::restored);
  state_.expire_at = now_ + in.ttl;
}

// The tombstone expires early, here and in the subscribers, so that no guard refuses the new
// entity.
void Stepper::operator()(const input::IdReused& /*in*/) {
  if (std::exchange(state_.is_id_reused, true)) return;
  state_.expire_at = state_.changed_at;
  state_.note = "its ID was handed to a new row";
  if (protocol_.phase != Phase::local && !state_.is_received())
    effects_.commands = {OwnerCommand::reused};
}

void Stepper::operator()(const input::Expired& /*in*/) {
  state_.is_expired = !protocol_.is_open();
}

}  // namespace sexton::protocol
