#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/store.h"

// The holds that this service has placed, passed on or received. Runs and guards read only
// sexton_hold, which has one row for each entity that any of them protects.
namespace sexton::store {

// One hold on one entity, as one service has published it. A released one is kept, so that a late
// or repeated event cannot place it again.
struct SharedHold {
  std::string hold_id;
  std::string origin;  // the service that sent it; empty for this one
  std::string entity_type;
  std::string entity_id;
  std::string row_key;    // empty if no row here can have that ID
  std::string root;       // the entity that the hold was placed on, if that is another
  bool is_local = false;  // placed here, on an entity that another service owns
  std::string operator_id;
  std::string reason;
  Instant placed_at;
  Instant changed_at;
  bool is_released = false;

  bool is_unsent = false;    // it has to be published or, if it was received, confirmed
  bool is_unwalked = false;  // the entities in its tree have to be held or released with it

  // Its primary key.
  std::string id() const;

  // `a legal hold on user 42 (dispute)`
  std::string describe() const;

  // This service has passed the hold on to an entity of its own, whose row the root's hold
  // protects.
  bool is_passed_on() const { return origin.empty() && !root.empty(); }
  bool is_placed_here() const { return origin.empty() && root.empty(); }

  bool operator==(const SharedHold&) const = default;
};

using SharedHolds = std::vector<SharedHold>;

// The caller of each function that writes must have an AuditLog, for its lock.

std::map<std::string, SharedHold> shared_holds_by_id(sql::Transaction& tx, const Store& store,
                                                     const Names& ids);
void save_shared_holds(sql::Transaction& tx, const Store& store, const SharedHolds& holds);

// The holds that protect these rows and are not released.
SharedHolds standing_holds_on(sql::Transaction& tx, const Store& store,
                              const std::string& entity_type, const Names& row_keys);

enum class SharedHoldSet : std::uint8_t {
  standing,  // those that protect rows here
  unwalked,
  unsent,  // a hold is confirmed only once it has been walked
};

// Up to `list_size` holds whose id is above `after`, in order.
SharedHolds read_shared_holds(sql::Transaction& tx, const Store& store, SharedHoldSet set,
                              const std::string& after = {});

// Brings sexton_hold into line with these changes, which are saved already. A hold that was placed
// here has the row as long as it stands.
void update_protection(sql::Transaction& tx, const Store& store, const SharedHolds& changed,
                       Instant now);

// Rows of sexton_hold that were placed here and have no shared hold: those from before holds had
// IDs, and those that a guard has copied to a new key. Their `hold_id` is empty.
SharedHolds unshared_holds(sql::Transaction& tx, const Store& store);

// Releases what this service has passed on for those of `hold_ids` that have ended, and returns
// those. Any release ends a hold unless its root stands, so a cycle of services cannot keep it up.
std::set<std::string> release_passed_on(sql::Transaction& tx, const Store& store,
                                        const Names& hold_ids);

void set_walked(sql::Transaction& tx, const Store& store, const SharedHolds& holds);
void set_sent(sql::Transaction& tx, const Store& store, const SharedHolds& holds);

// Has this service's holds and releases published again: all, or those of one entity type.
void resend_holds(sql::Transaction& tx, const Store& store, const std::string& entity_type = {});

// The standing holds of other services on a type of entity that no row here can be matched with.
SharedHolds unmatched_holds(sql::Transaction& tx, const Store& store,
                            const std::string& entity_type);

// The condition that a hold has to be walked or sent, or a request answered.
sql::Sql any_hold_work(const Store& store);
bool has_hold_work(sql::Transaction& tx, const Store& store);

std::vector<sql::StateTable> shared_hold_tables();

}  // namespace sexton::store
