#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "erasure/run.h"
#include "erasure/status.h"

namespace sexton::erasure {

// What a receipt says about one table's rows in one archive.
struct ArchiveFinding {
  std::string archive;  // `the folder ...` or `the table ...`
  std::string table;
  std::optional<config::OnErase> on_erase;
  bool is_searched = false;
  std::int64_t left = 0;  // rows that should have gone or changed
  std::int64_t kept = 0;  // rows that refer to it by `keep` or `restrict`

  bool may_hold_rows() const { return !is_searched || left + kept > 0; }
};

// The evidence that an entity is erased, from a fresh search of the tables, archives and targets.
struct Receipt {
  EntityStatus entity_status;  // its `deletion` is set
  Instant looked_at;
  std::string table;                         // the entity's own
  std::string redacted_table;                // its label, if the entity has `redact`
  std::map<std::string, std::int64_t> kept;  // by table: rows that `keep` or `restrict` leaves
  std::map<std::string, std::int64_t> left;  // by table: rows that should not be there
  std::vector<const graph::Link*> links;     // those that were searched; owned by the run
  std::vector<ArchiveFinding> archives;
  std::map<std::string, store::Delivered> targets;
  std::set<std::string> target_names;              // every target whose tables the deletion reaches
  std::map<std::string, store::FileCounts> files;  // by target, for those that delete files

  // What was purged here and in other services, with the earlier deletions that this one repeats.
  Counts counts;
  protocol::ServiceCounts services;
  protocol::Caveats caveats;  // of other services; all but what they keep is in `unchecked` too

  // What could not be searched or verified, and why.
  std::vector<std::string> unchecked;

  // Why the archives with `remove` could not be searched. It is in `unchecked` too.
  std::optional<std::string> archive_failure;

  // Returns a target that may still have some of the data, since a delivery was discarded.
  std::optional<std::string> unreached() const;

  // An archive in which the search found rows that should not be there.
  const ArchiveFinding* left_in_archive() const;

  bool is_verified() const {
    return left.empty() && left_in_archive() == nullptr && unchecked.empty();
  }
};

// Searches afresh, and only reads. Throws a refusal unless the entity is purged in every service.
Receipt make_receipt(Run& run, const std::string& entity, const std::string& id);

}  // namespace sexton::erasure
