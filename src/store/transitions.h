#pragma once

#include <map>
#include <optional>
#include <string>

#include "protocol/state_machine.h"
#include "store/audit.h"
#include "store/claims.h"
#include "store/outbox.h"

namespace sexton::store {

namespace input = protocol::input;

// What the caller knows of a deletion that has no tombstone yet.
struct NewDeletion {
  std::string entity_type;
  std::string entity_id;
  std::string key;  // the fingerprint of the entity's key
  Intent intent;
  std::string event_id;    // a new one by default
  std::string request_id;  // the event's id by default
  std::string root_event_id;
  std::optional<Instant> at;  // now by default, and never later
};

// What the audit log says of a step, besides its action.
struct AuditNote {
  std::string detail;
  const Intent* intent = nullptr;  // the deletion's own by default
};

// The changes that one transaction makes to deletions. It gives each input to the state machine,
// and saves the new states together with their audit entries and events. No other code writes a
// tombstone.
class Transitions {
 public:
  // For inputs that write no audit entry and publish nothing.
  Transitions(sql::Transaction& tx, const Store& store);

  // `log` must outlive the object. Without a sender, no input may publish anything.
  Transitions(sql::Transaction& tx, const Store& store, AuditLog& log, EventSender sender = {});

  Instant now() const { return now_; }

  // Reads these deletions and locks them. Only locked or new deletions may be changed.
  Tombstones lock(Ids ids) const;

  // Gives a deletion its number and its first state.
  Tombstone create(NewDeletion deletion, const input::Recorded& recorded, std::string detail = {});

  // Changes `tombstone`, and keeps a copy to be saved. Change its counts first.
  protocol::Effects apply(Tombstone& tombstone, const input::Any& input, AuditNote note = {});

  // Adds to the counts of a deletion whose state does not change.
  void add_counts(Tombstone& tombstone, const Counts& counts);

  // Locks these deletions, and applies the input to each.
  void apply_to(Ids ids, const input::Any& input);

  // For events that are no deletion's own.
  Outbox& outbox() { return outbox_; }

  // Writes the states, the events and the audit log.
  void save();

 private:
  void carry_out(const Tombstone& tombstone, const protocol::Effects& effects, AuditNote note);

  sql::Transaction& tx_;
  const Store& store_;
  AuditLog* log_ = nullptr;
  Instant now_;
  Outbox outbox_;
  std::string last_event_id_;
  std::map<std::int64_t, Tombstone> changed_;
};

// Returns a deletion's claim on its own entity.
Claim root_claim(const Tombstone& tombstone, std::int64_t target, std::string row_key);

}  // namespace sexton::store
