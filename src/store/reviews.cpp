#include "store/reviews.h"

#include "store/table_name.h"
#include "store/transitions.h"

namespace sexton::store {

using sql::Sql;

namespace {

Sql is_open_phase() {
  return Sql("phase IN ({}, {})", value_of(Phase::agreeing), value_of(Phase::cleared));
}

// Listing every stage lets a query use the index on (status, stage, phase, purge_at).
Sql is_open_at_any_stage() {
  return Sql("stage IN ({}, {}, {}, {}) AND {}", value_of(Stage::recorded), value_of(Stage::marked),
             value_of(Stage::deleting), value_of(Stage::deleted), is_open_phase());
}

void request_reviews(sql::Transaction& tx, const Store& store, const Ids& deletions,
                     bool (*is_wanted)(const Tombstone&)) {
  if (deletions.empty()) return;
  Ids ids;
  for (const Tombstone& each : read_tombstones(tx, store, deletions, sql::Lock::none)) {
    if (is_wanted(each)) ids.push_back(each.id);
  }
  if (ids.empty()) return;
  Transitions transitions(tx, store);
  transitions.apply_to(ids, input::ReviewRequested());
  transitions.save();
}

}  // namespace

sql::Sql awaits_review(Instant now) {
  return Sql(
      "review_at <= {} AND (stage > {} OR status NOT IN ('pending', 'blocked') OR received = {})",
      value_of(now), value_of(Stage::recorded), value_of(OwnerCommand::ordered));
}

Ids find_due_reviews(sql::Transaction& tx, const Store& store, Instant now, std::int64_t least) {
  return ids_in_batches(tx, store, awaits_review(now), Sql("review_at"), least);
}

Ids find_refused_deletions(sql::Transaction& tx, const Store& store, std::int64_t after,
                           std::int64_t least) {
  const Sql is_refused("status = 'blocked' AND stage = {} AND phase = {}", value_of(Stage::marked),
                       value_of(Phase::agreeing));
  return ids_in_batches(tx, store, is_refused, Sql("batch, first_id"), least, after);
}

void review_received(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  request_reviews(tx, store, deletions, [](const Tombstone& each) {
    return each.is_received() && each.protocol_state.phase == Phase::agreeing;
  });
}

void review_delayed(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  request_reviews(tx, store, deletions, [](const Tombstone& each) {
    return each.is_managed() && each.protocol_state.is_open();
  });
}

Ids republish_open_deletions(sql::Transaction& tx, const Store& store, std::int64_t after) {
  const Sql is_open(
      "status IN ('pending', 'blocked', 'confirmed', 'purged', 'restoring', 'restored')"
      " AND {} OR status IN ('pending', 'blocked')",
      is_open_at_any_stage());
  Ids ids =
      ids_in_batches(tx, store, Sql("({})", is_open), Sql("batch, first_id"), list_size, after);
  Transitions transitions(tx, store);
  for (Tombstone& each : transitions.lock(ids)) {
    if (each.protocol_state.phase != Phase::finished) transitions.apply(each, input::Republished());
  }
  transitions.save();
  return ids;
}

Tombstones find_held_up_deletions(sql::Transaction& tx, const Store& store, Instant now,
                                  bool unanswered_too, std::int64_t limit) {
  const Sql is_due("status IN ({}) AND {} AND purge_at <= {}",
                   unanswered_too ? Sql("'pending', 'blocked', 'purged'") : Sql("'blocked'"),
                   is_open_at_any_stage(), value_of(now));
  return find_by_state(tx, store, is_due, limit);
}

std::vector<AwaitedReplies> count_awaited_replies(sql::Transaction& tx, const Store& store,
                                                  Instant now) {
  const sql::Rows rows =
      tx.query(Sql("SELECT waiting_for, sum(last_id - first_id + 1), min(CASE WHEN purge_at > "
                   "changed_at AND purge_at "
                   "<= {} THEN purge_at ELSE changed_at END) FROM {} WHERE status IN ('pending', "
                   "'confirmed', 'purged') AND {} AND waiting_for IS NOT NULL GROUP BY waiting_for",
                   value_of(now), store.table("batch"), is_open_at_any_stage()));
  std::vector<AwaitedReplies> groups(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string services;
    Fields(rows, row) >> services >> groups[row].deletions >> groups[row].since;
    groups[row].services = names_in(services);
  }
  return groups;
}

Tombstones tombstones_of_events(sql::Transaction& tx, const Store& store, const Names& event_ids,
                                Era era) {
  return find_by_identity(tx, store, Sql("delete_event_id IN {}", store.list(event_ids)), era);
}

Claims cascaded_entity_claims(sql::Transaction& tx, const Store& store, const Ids& deletions,
                              const Names& entity_types, const std::optional<Claim>& after,
                              std::int64_t limit) {
  return claims_of(tx, store, deletions, after, limit,
                   Sql("is_root = 0 AND entity_type IN {}", store.list(entity_types)));
}

}  // namespace sexton::store
