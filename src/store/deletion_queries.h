#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/tombstones.h"

// The searches that erasure makes among tombstones. They lock nothing. A page holds the deletions
// whose id is above `after`, by rising id.
namespace sexton::store {

struct DeletionTotals {
  std::map<std::string, std::int64_t> by_status;
  std::int64_t overdue = 0;
  std::int64_t refused_restores = 0;
  std::int64_t stalled_purges = 0;
};

// Finds the next page of deletions whose grace period is over and whose purge is unfinished. Those
// that other services have yet to agree to are included only with `unagreed_too`.
Tombstones find_due(sql::Transaction& tx, const Store& store, std::int64_t after,
                    std::int64_t limit, bool unagreed_too);

// Finds the next page of deletions that need marking: they are not marked yet, or one of their rows
// has moved. Those that have met a lock are included only with `locked_too`.
Ids find_unmarked(sql::Transaction& tx, const Store& store, std::int64_t after, std::int64_t limit,
                  bool locked_too);

// Finds the next page of deletions whose restore has started.
Tombstones find_restoring(sql::Transaction& tx, const Store& store, std::int64_t after);

// Finds one batch of the tombstones that are past their TTL and await no other service.
Ids find_expired(sql::Transaction& tx, const Store& store, Instant now);

// Finds the deletions that one command started.
Tombstones find_by_request(sql::Transaction& tx, const Store& store, const std::string& request_id,
                           std::int64_t limit);

// Finds every deletion of these entities, in the history too.
Tombstones find_by_entities(sql::Transaction& tx, const Store& store,
                            const std::string& entity_type, const Names& entity_ids);

// Finds the next page of entities' deletions that have not been restored, from either the history
// or the current tombstones.
Tombstones find_unrestored(sql::Transaction& tx, const Store& store, bool in_history,
                           std::int64_t after, std::int64_t limit);

// Finds the large trees of one type that retention has started to purge.
Tombstones find_large_trees(sql::Transaction& tx, const Store& store,
                            const std::string& entity_type, std::int64_t limit);

// Finds deletions that are neither purged nor restored.
Tombstones find_unfinished(sql::Transaction& tx, const Store& store, std::int64_t limit);

// Finds the unfinished deletions with the earliest purge times, in that order.
Tombstones find_first_due(sql::Transaction& tx, const Store& store, std::int64_t limit);

// Names a deletion that other services have not finished with. `install` calls this and the next
// function before an upgrade too, so they read only sexton_tombstone and sexton_claim.
std::optional<std::string> first_in_protocol(sql::Transaction& tx, const Store& store);

// Returns whether an unfinished deletion has its root, or a mark to undo, at this claim key.
bool has_unfinished_claims(sql::Transaction& tx, const Store& store, std::int64_t target);

// Returns a value that changes with each new deletion, and each time that one claims more rows. It
// is empty if there is no deletion.
std::string deletions_version(sql::Transaction& tx, const Store& store);

// Counts the tombstones. One is overdue if it is unfinished and was due before `overdue_before`.
DeletionTotals count_deletions(sql::Transaction& tx, const Store& store, Instant overdue_before);

}  // namespace sexton::store
