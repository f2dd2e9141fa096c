#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "store/claims.h"

// The queries on tombstones that the protocol between services needs. A review works out which
// events to publish for a deletion, and whether its purge may start.
namespace sexton::store {

// A condition on a tombstone: its review is due. One that is being marked is reviewed afterwards.
sql::Sql awaits_review(Instant now);

// These three take whole batches, so they may return more than is asked for.

// The deletions that have waited longest for their review.
Ids find_due_reviews(sql::Transaction& tx, const Store& store, Instant now, std::int64_t least);

// The next deletions, by rising id, that were blocked before the services had agreed on them.
Ids find_refused_deletions(sql::Transaction& tx, const Store& store, std::int64_t after,
                           std::int64_t least);

// Has the events of the next `list_size` open deletions published again, and returns their ids.
Ids republish_open_deletions(sql::Transaction& tx, const Store& store, std::int64_t after);

// Requests a review of those of these deletions that may owe another service an answer.
void review_received(sql::Transaction& tx, const Store& store, const Ids& deletions);

// Requests a review of those of these deletions whose owner waits for this service, and so should
// learn that a delivery has failed.
void review_delayed(sql::Transaction& tx, const Store& store, const Ids& deletions);

// The open deletions whose grace period has ended: the blocked ones, and with `unanswered_too`
// those that may be waiting for a reply.
Tombstones find_held_up_deletions(sql::Transaction& tx, const Store& store, Instant now,
                                  bool unanswered_too, std::int64_t limit);

// The deletions that wait for replies from one set of services.
struct AwaitedReplies {
  Names services;
  std::int64_t deletions = 0;
  Instant since;  // the end of a grace period starts the wait again
};

std::vector<AwaitedReplies> count_awaited_replies(sql::Transaction& tx, const Store& store,
                                                  Instant now);

// The tombstones whose EntityDeleted events have these ids, without a lock.
Tombstones tombstones_of_events(sql::Transaction& tx, const Store& store, const Names& event_ids,
                                Era era = Era::current);

// The next page of these deletions' claims on dependents that are entities of `entity_types`.
Claims cascaded_entity_claims(sql::Transaction& tx, const Store& store, const Ids& deletions,
                              const Names& entity_types, const std::optional<Claim>& after,
                              std::int64_t limit);

}  // namespace sexton::store
