#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "state/store.h"

namespace sexton::state {

// request -> pending <-> blocked
//            pending  -> confirmed -> purged
//            pending  -> restoring -> restored
enum class Status { pending, blocked, confirmed, purged, restoring, restored };

// How far the work has got. The numbers are stored.
enum class Stage : std::uint8_t {
  recorded = 0,  // only the entity itself is claimed
  marked = 1,
  deleting = 2,  // some of its rows have gone
  deleted = 3,   // all that could be seen have gone; late writers remain
};

enum class Source { command, request, capture, retention };

// Who asked, and why.
struct Intent {
  std::string operator_id;
  std::string causation_id;
  std::string tenant_id;
  std::string reason;
};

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
  std::string note;  // what stands in its way

  // Who must finish before the last sweep. Nothing if that has not been asked since the last claim.
  std::optional<sql::Stragglers> awaited;
  Counts counts;

  // `user 42`
  std::string name() const { return entity_type + ' ' + entity_id; }

  // Whether it can still be restored.
  bool is_pending() const { return status == Status::pending || status == Status::blocked; }

  void set_status(Status to, Instant now, std::string why = {});
};

using Tombstones = std::vector<Tombstone>;
using Ids = std::vector<std::int64_t>;

std::string name_of(Status status);
std::string name_of(Source source);
Ids ids_of(const Tombstones& tombstones);

// `{"posts":{"deleted":3}}`
std::string counts_text(const Counts& counts);

// Those that meet `condition`, by rising id, and no more than `limit`.
Tombstones find_tombstones(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                           std::int64_t limit);
Tombstones find_in_history(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                           std::int64_t limit);

// By rising id. An id that has no tombstone is left out.
Tombstones read_tombstones(sql::Transaction& tx, const Store& store, Ids ids, sql::Lock lock);

// Inserts those that are new, and updates the others, which the caller has locked.
void save_tombstones(sql::Transaction& tx, const Store& store, const Tombstones& tombstones);

void move_to_history(sql::Transaction& tx, const Store& store, const Tombstones& tombstones);

}  // namespace sexton::state
