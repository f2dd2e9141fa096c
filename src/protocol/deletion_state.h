#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "protocol/commands.h"

// The state of a deletion. Only `step` in protocol/state_machine.h changes it.
namespace sexton::protocol {

enum class Status : std::uint8_t { pending, blocked, confirmed, purged, restoring, restored };

// How far the work on the rows has got. The numbers are stored.
enum class Stage : std::uint8_t {
  recorded = 0,  // only the entity itself is claimed
  marked = 1,
  deleting = 2,  // some of its rows have gone
  deleted = 3,   // every visible row has gone; late writers may add more
};

// What started a deletion.
enum class Source : std::uint8_t {
  command,
  request,
  capture,
  retention,  // a root that was too large for one transaction
  expiry,     // an entity that retention has deleted
  stream,     // another service's deletion
  imposed,    // the same, of an entity whose row has gone already
  repeat,     // a command for an entity that is purged already
  mark,       // the application's own soft delete, which it may undo
};

// How far a deletion has got among the services. The numbers are stored.
enum class Phase : std::uint8_t {
  local,  // no other service is involved
  agreeing,
  cleared,   // its purge may start
  finished,  // every service has purged it, or has been sent its restore
};

// A sentinel for ProtocolState::stamp: publish this deletion's events again.
inline constexpr std::int64_t restate = -1;

// The note of a pending deletion that has met a lock. The agent tries those less often.
inline constexpr const char* locked_note = "another transaction has locked one of its rows";

// A subscriber's latest reply. It is Reply::none for one that was asked and has not answered.
struct Vote {
  Reply reply = Reply::none;
  std::int64_t number = 0;
  Instant at;
  std::string reason;  // why it refuses

  bool operator==(const Vote&) const = default;
};

// A deletion's state in the protocol between services.
struct ProtocolState {
  Phase phase = Phase::local;
  std::optional<Instant> review_at;  // when its next events and steps must be worked out
  std::string origin;                // the service that published it, if another
  bool origin_reads_batches = false;

  // The highest commands so far. A deletion that is not managed receives none.
  OwnerCommand received = OwnerCommand::none;
  OwnerCommand published = OwnerCommand::none;
  std::int64_t stamp = 0;  // of the last comparison of its claims with its notices

  Reply reply = Reply::none;  // this service's last
  std::int64_t reply_number = 0;

  std::map<std::string, Vote> votes;  // by service
  Names waiting_for;                  // services whose answer is missing or a refusal
  Caveats caveats;

  bool is_open() const { return phase == Phase::agreeing || phase == Phase::cleared; }
  bool operator==(const ProtocolState&) const = default;
};

// Deletions whose states are equal are stored, published and audited together, as a batch.
struct DeletionState {
  Source source = Source::command;
  Status status = Status::pending;
  Stage stage = Stage::recorded;
  std::int64_t revision = 0;  // rises with each change that others must not overlook
  Instant purge_at;
  Instant changed_at;  // when the status last changed, or its note
  std::optional<Instant> expire_at;
  bool is_expired = false;    // it has no claims any more, and is in the history
  bool is_id_reused = false;  // a new entity has its ID
  std::string note;           // why it is blocked or waiting

  // The transactions that must end before the last search for late rows. Not set until they have
  // been listed, after the last claim.
  std::optional<Names> awaited;
  ProtocolState protocol_state;

  // Whether it can still be restored.
  bool is_pending() const { return status == Status::pending || status == Status::blocked; }

  bool is_undone() const { return status == Status::restoring || status == Status::restored; }

  bool is_received() const { return source == Source::stream || source == Source::imposed; }

  // Whether another service says when to purge or restore it.
  bool is_managed() const { return is_received() && protocol_state.received != OwnerCommand::none; }

  // Whether it is too late to refuse: the entity's own row has gone, or its owner has decided.
  bool is_irrevocable() const {
    return source == Source::capture || source == Source::expiry || source == Source::imposed ||
           source == Source::repeat || protocol_state.received == OwnerCommand::ordered;
  }

  bool operator==(const DeletionState&) const = default;
};

std::string name_of(Status status);
std::string name_of(Source source);

// Both fail an assertion for any other name.
Status status_named(const std::string& name);
Source source_named(const std::string& name);

}  // namespace sexton::protocol
