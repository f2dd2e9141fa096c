#include "store/deletion_queries.h"

#include <algorithm>
#include <iterator>

#include "sql/inspector.h"
#include "store/entity_columns.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Sql deletion_is_unfinished("status IN ('pending', 'blocked', 'confirmed', 'restoring')");

}  // namespace

Tombstones find_due(sql::Transaction& tx, const Store& store, std::int64_t after,
                    std::int64_t limit, bool unagreed_too) {
  // Every stage is listed so that the engine can use the index as far as purge_at.
  const Sql stages = sql::join({value_of(Stage::recorded), value_of(Stage::marked),
                                value_of(Stage::deleting), value_of(Stage::deleted)});
  const Sql phases =
      sql::join({value_of(Phase::local), unagreed_too ? value_of(Phase::agreeing) : Sql(),
                 value_of(Phase::cleared)});
  const Sql is_due(
      "status IN ('pending', 'blocked', 'confirmed') AND stage IN ({}) AND phase IN ({})"
      " AND purge_at <= {} AND source <> 'retention'",
      stages, phases, value_of(tx.inspector().now()));
  return find_by_state(tx, store, is_due, limit, after);
}

Ids find_unmarked(sql::Transaction& tx, const Store& store, std::int64_t after, std::int64_t limit,
                  bool locked_too) {
  const Sql is_wanted =
      locked_too ? sql::all_of({}) : Sql("coalesce(note, '') <> {}", sql::Value::text(locked_note));
  Ids ids = ids_in_batches(tx, store,
                           Sql("status IN ('pending', 'blocked') AND stage = {} AND {}",
                               value_of(Stage::recorded), is_wanted),
                           Sql("batch, first_id"), limit, after);
  const Sql moved("SELECT DISTINCT deletion FROM {} WHERE deletion > {} ORDER BY 1 LIMIT {}",
                  store.table("move"), Sql::number(after), Sql::number(limit));
  std::ranges::copy(numbers_in(tx.query(moved)), std::back_inserter(ids));
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  ids.resize(std::min<std::size_t>(ids.size(), limit));
  return ids;
}

Tombstones find_restoring(sql::Transaction& tx, const Store& store, std::int64_t after) {
  return find_by_state(tx, store, Sql("status = 'restoring'"), list_size, after);
}

Ids find_expired(sql::Transaction& tx, const Store& store, Instant now) {
  const Sql is_expired("expired = 0 AND expire_at <= {} AND phase IN ({}, {})", value_of(now),
                       value_of(Phase::local), value_of(Phase::finished));
  return ids_in_batches(tx, store, is_expired, Sql("expired, expire_at"), list_size);
}

Tombstones find_by_request(sql::Transaction& tx, const Store& store, const std::string& request_id,
                           std::int64_t limit) {
  const sql::Value id = sql::Value::text(request_id);
  const Ids ids = numbers_in(
      tx.query(Sql("SELECT id FROM {} WHERE request_id = {} UNION ALL"
                   " SELECT id FROM {} WHERE delete_event_id = {} AND request_id IS NULL LIMIT {}",
                   store.table("deletion"), id, store.table("deletion"), id, Sql::number(limit))));
  return read_tombstones(tx, store, ids, sql::Lock::none);
}

Tombstones find_by_entities(sql::Transaction& tx, const Store& store,
                            const std::string& entity_type, const Names& entity_ids) {
  const std::set<std::string> asked(entity_ids.begin(), entity_ids.end());
  Tombstones found =
      find_by_identity(tx, store, may_have_ids(store, entity_type, entity_ids), Era::both);
  std::erase_if(found, [&](const Tombstone& each) { return !asked.contains(each.entity_id); });
  return found;
}

Tombstones find_unrestored(sql::Transaction& tx, const Store& store, bool in_history,
                           std::int64_t after, std::int64_t limit) {
  return find_by_state(tx, store, Sql("status <> 'restored' AND source <> 'retention'"), limit,
                       after, in_history ? Era::history : Era::current);
}

// The view is read first, since a role that has met no large tree may have no grant on its tables.
Tombstones find_large_trees(sql::Transaction& tx, const Store& store,
                            const std::string& entity_type, std::int64_t limit) {
  const Ids ids = numbers_in(tx.query(
      Sql("SELECT id FROM {} WHERE status = 'confirmed' AND source = 'retention' AND id = first_id"
          " AND entity_type = {} ORDER BY id LIMIT {}",
          store.table("tombstone"), sql::Value::text(entity_type), Sql::number(limit))));
  return read_tombstones(tx, store, ids, sql::Lock::none);
}

Tombstones find_unfinished(sql::Transaction& tx, const Store& store, std::int64_t limit) {
  return find_by_state(tx, store, deletion_is_unfinished, limit);
}

Tombstones find_first_due(sql::Transaction& tx, const Store& store, std::int64_t limit) {
  Ids ids = ids_in_batches(tx, store, deletion_is_unfinished, Sql("purge_at, first_id"), limit);
  ids.resize(std::min<std::size_t>(ids.size(), limit));
  Tombstones found = read_tombstones(tx, store, ids, sql::Lock::none);
  std::ranges::stable_sort(found, {}, &Tombstone::purge_at);
  return found;
}

std::optional<std::string> first_in_protocol(sql::Transaction& tx, const Store& store) {
  const sql::Rows row =
      tx.query(Sql("SELECT entity_type, entity_id FROM {} WHERE phase IN ({}, {}) LIMIT 1",
                   store.table("tombstone"), value_of(Phase::agreeing), value_of(Phase::cleared)));
  if (row.empty()) return std::nullopt;
  return std::string(row.at(0, 0).bytes) + ' ' + std::string(row.at(0, 1).bytes);
}

bool has_unfinished_claims(sql::Transaction& tx, const Store& store, std::int64_t target) {
  const Sql query(
      "SELECT 1 FROM {} WHERE target = {} AND (is_root = 1 OR mark IS NOT NULL)"
      " AND deletion IN (SELECT id FROM {} WHERE {}) LIMIT 1",
      store.table("claim"), Sql::number(target), store.table("tombstone"), deletion_is_unfinished);
  return !tx.query(query).empty();
}

std::string deletions_version(sql::Transaction& tx, const Store& store) {
  const sql::Rows row = tx.query(
      Sql("SELECT (SELECT max(id) FROM {} WHERE status = 'new'), (SELECT max(id) FROM {}),"
          " count(*), sum((revision + stage) * (last_id - first_id + 1)) FROM {} WHERE expired = 0",
          store.table("request"), store.table("deletion"), store.table("batch")));
  const bool has_none = row.at(0, 0).is_null() && row.at(0, 1).is_null();
  return has_none ? "" : row.fingerprint(0, 0, row.width());
}

DeletionTotals count_deletions(sql::Transaction& tx, const Store& store, Instant overdue_before) {
  DeletionTotals totals;
  const sql::Rows rows = tx.query(
      Sql("SELECT status, sum(last_id - first_id + 1) FROM {} WHERE expired = 0 GROUP BY status",
          store.table("batch")));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    totals.by_status.emplace(rows.at(row, 0).bytes, rows.at(row, 1).integer());
  }
  const auto count = [&](const Sql& condition) { return count_by_state(tx, store, condition); };
  totals.overdue =
      count(Sql("{} AND purge_at < {}", deletion_is_unfinished, value_of(overdue_before)));
  totals.refused_restores = count(Sql("status = 'restoring' AND note IS NOT NULL"));
  totals.stalled_purges =
      count(Sql("status = 'confirmed' AND note IS NOT NULL AND awaited IS NULL"));
  return totals;
}

}  // namespace sexton::store
