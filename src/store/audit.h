#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/list_filter.h"
#include "store/tombstones.h"

// The audit log. Each entry's hash covers the one before it, and the last hash is kept in
// sexton_counter, so a changed or removed entry is detected. One row and one hash cover the entries
// of a batch of deletions, and the row has the number of the last.
namespace sexton::store {

struct AuditEntry {
  std::string action;
  std::string entity_type;
  std::string entity_id;
  std::string event_id;
  std::string operator_id;
  std::string reason;
  std::string detail;  // never a row's contents

  // Set by the log.
  std::int64_t id = 0;
  Instant at;
  std::string config_hash;
  std::string hash;
};

// Appends to the log and numbers deletions. Its constructor locks sexton_counter for the rest of
// the transaction, so make it before locking any tombstone.
class AuditLog {
 public:
  AuditLog(sql::Transaction& tx, const Store& store, std::string config_hash);

  Instant now() const { return now_; }
  std::int64_t next_deletion() { return ++last_deletion_; }
  void add(AuditEntry entry);

  // Counts deletions against the hourly limit, and returns how many there have been in this hour.
  // An hour begins with the first deletion after the last hour has ended.
  std::int64_t count_in_hour(std::int64_t more);
  void end_hour();

  // Writes what was added.
  void save();

 private:
  sql::Transaction& tx_;
  const Store& store_;
  std::string config_hash_;
  Instant now_;
  std::int64_t last_deletion_ = 0;
  std::int64_t last_id_ = 0;
  std::string last_hash_;
  std::vector<AuditEntry> unsaved_;
};

// The oldest first. A filter may read the whole log, and its search covers the details too.
std::vector<AuditEntry> find_audit(sql::Transaction& tx, const Store& store,
                                   const ListFilter& filter, const PageRange& range);

// Returns the number and hash of the last entry, from sexton_counter.
std::pair<std::int64_t, std::string> audit_head(sql::Transaction& tx, const Store& store);

// The result of checking the log's hash chain: how far it is sound, and the first fault.
struct Verdict {
  std::int64_t entries = 0;
  std::string last_hash;
  std::optional<std::string> fault;
};

Verdict verify_audit(sql::Connection& db, const Store& store);

}  // namespace sexton::store
