#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "protocol/commands.h"
#include "store/store.h"

namespace sexton::store {

// request -> pending <-> blocked
//            pending  -> confirmed -> purged
//            pending  -> restoring -> restored
enum class Status { pending, blocked, confirmed, purged, restoring, restored };

// How far the work has got. The numbers are stored.
enum class Stage : std::uint8_t {
  recorded = 0,  // only the entity itself is claimed
  marked = 1,
  deleting = 2,  // some of its rows have gone
  deleted = 3,   // every visible row has gone; late writers may add more
};

// What started a deletion.
enum class Source {
  command,
  request,
  capture,
  retention,  // a root that was too large for one transaction
  expiry,     // an entity that retention has deleted
  stream,     // another service's deletion
  imposed,    // the same, of an entity whose row has gone already
};

// A tombstone stores these parts of the protocol as they are.
using protocol::Intent;
using protocol::OwnerCommand;
using protocol::Reply;
using protocol::ServiceCounts;

// How far a deletion has got among the services.
enum class Phase : std::uint8_t {
  local,  // no other service is involved
  agreeing,
  cleared,   // its purge may start
  finished,  // every service has purged it, or has been sent its restore
};

// A sentinel for ProtocolState::stamp: publish this deletion's events again.
inline constexpr std::int64_t restate = -1;

// A deletion's state in the protocol between services.
struct ProtocolState {
  Phase phase = Phase::local;
  std::optional<Instant> review_at;  // when its next events and steps must be worked out
  std::string origin;                // the service that published it, if another
  std::string root_event_id;         // set if it was published as a dependent of another deletion
  OwnerCommand received =
      OwnerCommand::none;  // the last received; none if only EntityDeleted is sent
  OwnerCommand published = OwnerCommand::none;
  std::int64_t stamp = 0;  // of the last comparison of its claims with its notices
  Reply reply = Reply::none;
  std::int64_t reply_number = 0;
  Names waiting_for;     // services whose answer is missing or a refusal
  std::string services;  // once finished: services_text of the others' counts

  bool is_open() const { return phase == Phase::agreeing || phase == Phase::cleared; }
  bool operator==(const ProtocolState&) const = default;
};

// The note of a pending deletion that has met a lock. The agent tries those less often.
inline constexpr const char* locked_note = "another transaction has locked one of its rows";

// One deletion of one entity.
struct Tombstone {
  std::int64_t id = 0;
  std::string entity_type;  // for a root that retention found too large, its table's label
  std::string entity_id;
  std::string event_id;
  std::string request_id;  // shared by all that one command started
  Source source = Source::command;
  Intent intent;
  std::string key;  // the fingerprint of the entity's key
  Instant deleted_at;

  Status status = Status::pending;
  Stage stage = Stage::recorded;
  std::int64_t revision = 0;  // rises with each change that others must not overlook
  Instant purge_at;
  Instant changed_at;  // when the status last changed, or its note
  std::optional<Instant> expire_at;
  std::string note;  // why it is blocked or waiting

  // The transactions that must end before the last search for late rows. Not set until they have
  // been listed, after the last claim.
  std::optional<sql::OpenWriters> awaited;
  Counts counts;
  ProtocolState protocol_state;

  // `user 42`
  std::string name() const { return entity_type + ' ' + entity_id; }

  // Whether it can still be restored.
  bool is_pending() const { return status == Status::pending || status == Status::blocked; }

  bool is_received() const { return source == Source::stream || source == Source::imposed; }

  // Whether another service says when to purge or restore it.
  bool is_managed() const { return is_received() && protocol_state.received != OwnerCommand::none; }

  // Whether it is too late to refuse: the entity's own row has gone, or its owner has decided.
  bool is_irrevocable() const {
    return source == Source::capture || source == Source::expiry || source == Source::imposed ||
           protocol_state.received == OwnerCommand::ordered;
  }

  void ask_for_review(Instant now);
  void set_status(Status to, Instant now, std::string why = {});
};

using Tombstones = std::vector<Tombstone>;
using Ids = std::vector<std::int64_t>;

std::string name_of(Status status);
std::string name_of(Source source);
Ids ids_of(const Tombstones& tombstones);

// `{"posts":{"deleted":3}}`
std::string counts_text(const Counts& counts);

// Counts by service, as JSON; empty if there are none.
std::string services_text(const ServiceCounts& services);
ServiceCounts read_services(const std::string& text);

// Return up to `limit` that meet `condition`, by rising id. Callers outside this library use the
// named searches, such as those in store/deletion_queries.h.
Tombstones find_tombstones(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                           std::int64_t limit);
Tombstones find_in_history(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                           std::int64_t limit);

// Reads tombstones by rising id. An id that has no tombstone is left out.
Tombstones read_tombstones(sql::Transaction& tx, const Store& store, Ids ids, sql::Lock lock);

// Reads and locks the tombstones with these event IDs.
Tombstones lock_by_events(sql::Transaction& tx, const Store& store, const Names& event_ids);

// Inserts those that are new, and updates the others, which the caller has locked.
void save_tombstones(sql::Transaction& tx, const Store& store, const Tombstones& tombstones);

void move_to_history(sql::Transaction& tx, const Store& store, const Tombstones& tombstones);

}  // namespace sexton::store
