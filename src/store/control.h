#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/store.h"

// What governs every run on a database: the installation, a pause, holds, and the agent's lease.
namespace sexton::store {

// The one row of sexton_control.
struct Control {
  std::int64_t version = 0;  // zero if no install has finished making the tables
  std::optional<Instant> paused_at;
  std::string paused_by;
  std::string installation;  // the same in a backup, and in no other database
  std::string generation;    // changes whenever `install` changes anything
  std::string graph;         // config::snapshot_of the installed config
};

// Throws a usage error if the tables are of a format that `install` cannot upgrade.
Control read_control(sql::Transaction& tx, const Store& store);

// Throws a usage error if `install` must upgrade the tables first.
void expect_current_format(const Control& control);

// Like `read_control`, but also throws if the install or an upgrade is unfinished.
Control read_usable_control(sql::Transaction& tx, const Store& store);

// Who paused Sexton, when and why.
struct Pause {
  std::optional<Instant> at;  // nothing while it is not paused
  std::string by;
  std::string reason;  // with those of later pauses, until the resume

  std::string version() const;
};

Pause read_pause(sql::Transaction& tx, const Store& store);

// The caller must have an AuditLog, for its lock.
void write_pause(sql::Transaction& tx, const Store& store, const Pause& pause);

// The views and claim points that `install` has recorded, with a digest of each.
using Objects = std::map<std::string, std::string>;
Objects read_objects(sql::Transaction& tx, const Store& store);

// The protection of an entity and its dependents by legal holds. Where several stand side by side,
// `operator_id` and `reason` list those of each; store/shared_holds.h has them one by one.
struct Hold {
  std::string entity_type;
  std::string row_key;
  std::string entity_id;
  std::string operator_id;
  std::string reason;
  Instant created_at;
  std::string origin;  // the service that sent it; empty if it was placed here

  // `a legal hold on user 42 (dispute)`
  std::string describe() const;
};

using Holds = std::vector<Hold>;

// Conditions that are true while there is any hold, or any deletion that can still be undone.
sql::Sql any_hold(const Store& store);
sql::Sql any_pending(const Store& store);

// The condition that a tombstone's deletion can still be undone.
sql::Sql is_restorable();

bool has_pending(sql::Transaction& tx, const Store& store);
bool has_holds(sql::Transaction& tx, const Store& store);
Holds all_holds(sql::Transaction& tx, const Store& store);
Holds holds_on(sql::Transaction& tx, const Store& store, const std::string& entity_type,
               const std::vector<std::string>& row_keys);
void save_holds(sql::Transaction& tx, const Store& store, const Holds& holds);
void delete_hold(sql::Transaction& tx, const Store& store, const Hold& hold);

std::int64_t count_holds(sql::Transaction& tx, const Store& store);

// Returns a value that changes when a hold is placed or released.
std::string holds_version(sql::Transaction& tx, const Store& store);

// The right to be the one active agent of a database.
struct Lease {
  std::int64_t token = 0;  // rises with each new holder
  std::string holder;
  std::optional<Instant> expire_at;

  bool is_held(Instant now) const { return expire_at && *expire_at > now; }
};

Lease read_lease(sql::Transaction& tx, const Store& store);

// Writes the lease unless its token is no longer `token_before`. Returns whether it did.
bool write_lease(sql::Transaction& tx, const Store& store, const Lease& lease,
                 std::int64_t token_before);

}  // namespace sexton::store
