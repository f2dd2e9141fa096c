#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "store/requests.h"
#include "store/shared_holds.h"

// What `sexton status` shows. These functions only read.
namespace sexton::erasure {

// What a deletion is waiting for.
struct Wait {
  std::string what;
  Instant since;
};

// Where one entity stands: whether it is deleted or held, and what its deletion waits for.
struct EntityStatus {
  std::string entity_type;
  std::string entity_id;
  std::string state;  // active, pending, blocked, confirmed, purged or restored
  bool has_row = false;
  std::optional<store::Tombstone> deletion;  // its own, or the one that it goes with
  bool is_dependent = false;
  std::optional<Wait> wait;
  store::SharedHolds holds;
  std::optional<bool> is_hidden;  // from the application; set only while it is pending or blocked
  std::string hiding;             // by what, or what to do if it is not
  store::Tombstones causes;       // the deletions that have it in their tree
  std::string version;            // its entity_version
};

EntityStatus status_of(Database& database, const std::string& entity, const std::string& id);

// The state of all deletions in a database. Its lists hold only their first entries.
struct Overview {
  store::Control control;
  std::optional<std::string> agent;               // who has the lease
  std::map<std::string, std::int64_t> deletions;  // by status
  std::int64_t new_requests = 0;
  std::int64_t rejected_requests = 0;
  std::int64_t holds = 0;
  std::vector<std::pair<store::Tombstone, Wait>> unfinished;  // the longest overdue first
  std::vector<store::RejectedRequest> bad_requests;
  std::vector<std::string> alerts;
};

Overview overview_of(Database& database);

}  // namespace sexton::erasure
