#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "protocol/deletion_state.h"

// Everything that can happen to a deletion. Each input has the name under which the transition
// table lists it.
namespace sexton::protocol::input {

// The first input of every deletion.
struct Recorded {
  static constexpr std::string_view name = "recorded";
  Source source = Source::command;
  Instant purge_at;
  bool needs_marking = true;
  std::optional<std::string> origin;  // set if it comes from the stream; empty for this service
};

// A new deletion is published on the stream.
struct Announced {
  static constexpr std::string_view name = "announced";
  Names subscribers;
  bool may_cascade = true;     // to other entities, which a review must announce
  bool can_be_blocked = true;  // by a hold or a link in this database
  bool is_owned = true;        // false for a subscriber's repeat, which only cascades
};

// The entity is erased again while this deletion is unfinished.
struct Repeated {
  static constexpr std::string_view name = "erased again";
  bool is_captured = false;
  bool waives_grace = false;
  std::optional<Source> source;     // of the repeat
  std::optional<Instant> purge_at;  // if the repeat were a new deletion
};

// Retention has deleted the entity's row.
struct RowExpired {
  static constexpr std::string_view name = "row expired";
};

struct MarkingStarted {
  static constexpr std::string_view name = "marking started";
};

struct MarkingEnded {
  static constexpr std::string_view name = "marking ended";
  std::string refusal;  // why the database refused its marks, if it did
};

struct LockMet {
  static constexpr std::string_view name = "row locked";
};

// Its purge cannot start, or cannot go on.
struct Obstructed {
  static constexpr std::string_view name = "obstacle found";
  std::string cause;
};

struct PurgeStarted {
  static constexpr std::string_view name = "purge started";
  bool is_whole = false;  // the same transaction deletes its whole tree
};

struct ChunkDeleted {
  static constexpr std::string_view name = "chunk deleted";
  bool is_last = false;
};

struct WritersAwaited {
  static constexpr std::string_view name = "writers awaited";
  Names writers;
  std::string note;
};

struct PurgeFinished {
  static constexpr std::string_view name = "purge finished";
  Duration ttl{};
};

// Rows that refer to it were written after its purge, while a guard was not working.
struct LateRowsFound {
  static constexpr std::string_view name = "late rows found";
};

struct RestoreStarted {
  static constexpr std::string_view name = "restore started";
};

struct RestoreRefused {
  static constexpr std::string_view name = "restore refused";
  std::string cause;
};

struct RestoreFinished {
  static constexpr std::string_view name = "restore finished";
  Duration ttl{};
};

// From the owner. The owner's own commands change something only in a restored backup.
struct CommandReceived {
  static constexpr std::string_view name = "command received";
  OwnerCommand command = OwnerCommand::none;  // none for an EntityDeleted that is not managed
  bool is_irrevocable = false;
  bool is_batched = false;
};

struct AnswerReceived {
  static constexpr std::string_view name = "answer received";
  std::string service;
  Vote vote;
  Caveats caveats;
};

// Something that a review depends on has changed.
struct ReviewRequested {
  static constexpr std::string_view name = "review requested";
};

// What a review has found out in this database and from the subscribers' answers.
struct Reviewed {
  static constexpr std::string_view name = "reviewed";
  Instant read_at;
  OwnerCommand command = OwnerCommand::none;  // from `command_due`
  std::optional<std::int64_t> stamp;          // set if its notices are up to date
  std::string obstacle;                       // what blocks it in this database
  bool has_subscribers = false;               // to its own type of entity
  bool has_undelivered = false;               // a target has yet to be notified
  Names waiting_for;
  std::string refusal;  // the first, with its service's name
  Caveats caveats;      // set if it is about to finish
};

// Its events must be published again.
struct Republished {
  static constexpr std::string_view name = "republished";
};

// The database has given the purged entity's ID to a new row.
struct IdReused {
  static constexpr std::string_view name = "ID reused";
};

// Its TTL is over, and its claims have been deleted.
struct Expired {
  static constexpr std::string_view name = "expired";
};

using Any =
    std::variant<Recorded, Announced, Repeated, RowExpired, MarkingStarted, MarkingEnded, LockMet,
                 Obstructed, PurgeStarted, ChunkDeleted, WritersAwaited, PurgeFinished,
                 LateRowsFound, RestoreStarted, RestoreRefused, RestoreFinished, CommandReceived,
                 AnswerReceived, ReviewRequested, Reviewed, Republished, IdReused, Expired>;

}  // namespace sexton::protocol::input
