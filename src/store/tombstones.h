#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "base/entity_id.h"
#include "protocol/deletion_state.h"
#include "store/store.h"

namespace sexton::store {

// A tombstone is made of these parts of the protocol.
using protocol::Intent;
using protocol::locked_note;
using protocol::name_of;
using protocol::OwnerCommand;
using protocol::Phase;
using protocol::ProtocolState;
using protocol::Reply;
using protocol::ServiceCounts;
using protocol::Source;
using protocol::Stage;
using protocol::Status;

// One deletion of one entity. What identifies it is a row of sexton_deletion, which never changes.
// Its state and counts are in a row of sexton_batch, which it shares with the neighbouring
// deletions that have the same state. Change the state through store/transitions.h.
struct Tombstone : protocol::DeletionState {
  std::int64_t id = 0;
  std::int64_t batch =
      0;  // the first id of those that it was recorded with; zero until it is saved
  std::string entity_type;  // for a root that retention found too large, its table's label
  std::string entity_id;    // qualified; its tenant, if any, is also that of `intent`
  std::string event_id;
  std::string request_id;     // shared by all that one command started
  std::string root_event_id;  // set if it was published as a dependent of another deletion
  Intent intent;
  std::string key;  // the fingerprint of the entity's key
  Instant deleted_at;

  Counts counts;
  ServiceCounts reported;  // what the subscribers to this entity have purged
  ServiceCounts services;  // once finished: the same, with the entities that it took

  // `user 42`
  std::string name() const { return entity_type + ' ' + describe_id(entity_id); }
};

using Tombstones = std::vector<Tombstone>;
using Ids = std::vector<std::int64_t>;

Ids ids_of(const Tombstones& tombstones);

// `{"posts":{"deleted":3}}`
std::string counts_text(const Counts& counts);

// Counts by service, as JSON; empty if there are none.
std::string services_text(const ServiceCounts& services);
ServiceCounts read_services(const std::string& text);

// Which tombstones a search covers: those that have not expired, those that have, or both.
enum class Era : std::uint8_t { current, history, both };

// Returns up to `limit` with an id above `after` whose batch meets `condition`, by rising id.
// Callers outside this library use the named searches, such as those in store/deletion_queries.h.
Tombstones find_by_state(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                         std::int64_t limit, std::int64_t after = 0, Era era = Era::current);

// Returns all whose row of sexton_deletion meets `condition`, by rising id.
Tombstones find_by_identity(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                            Era era = Era::current, sql::Lock lock = sql::Lock::none);

// Returns the ids in the batches that meet `condition`, until there are at least `least`.
Ids ids_in_batches(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                   const sql::Sql& order, std::int64_t least, std::int64_t after = 0);

// Counts the current tombstones whose batch meets `condition`.
std::int64_t count_by_state(sql::Transaction& tx, const Store& store, const sql::Sql& condition);

// Reads tombstones by rising id. An id that has no tombstone is left out. A lock is on their
// batches.
Tombstones read_tombstones(sql::Transaction& tx, const Store& store, Ids ids, sql::Lock lock,
                           Era era = Era::current);

// Reads and locks the tombstones with these event IDs, in the history too.
Tombstones lock_by_events(sql::Transaction& tx, const Store& store, const Names& event_ids);

}  // namespace sexton::store
