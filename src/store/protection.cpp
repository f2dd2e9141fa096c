#include "store/protection.h"

#include <algorithm>
#include <iterator>

#include "store/claims.h"
#include "store/control.h"
#include "store/entity_columns.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

FenceState read_fence_state(sql::Transaction& tx, const Store& store, Protections wanted) {
  const Sql is_protected = sql::join({wanted.holds ? any_hold(store) : Sql("1 = 0"),
                                      wanted.pending ? any_pending(store) : Sql("1 = 0")},
                                     " OR ");
  const sql::Rows row = tx.query(
      Sql("SELECT generation, paused_at, CASE WHEN {} THEN 1 END, (SELECT token FROM {}) FROM {}",
          is_protected, store.table("lease"), store.table("control")));
  return {.generation = std::string(row.at(0, 0).bytes),
          .is_paused = !row.at(0, 1).is_null(),
          .has_protected_rows = !row.at(0, 2).is_null(),
          .lease = row.at(0, 3).is_null() ? 0 : row.at(0, 3).integer()};
}

bool is_claimed_as_missing(sql::Transaction& tx, const Store& store, const std::string& entity_type,
                           const std::string& entity_id) {
  const Sql query("SELECT 1 FROM {} WHERE {} AND mark IN ({}, {})", store.table("claim"),
                  may_have_ids(store, entity_type, {entity_id}), Sql::number(Claim::never_had_row),
                  Sql::number(Claim::row_was_deleted));
  return !tx.query(query).empty();
}

bool has_unread_requests(sql::Transaction& tx, const Store& store) {
  return !tx.query(Sql("SELECT 1 FROM {} WHERE status = 'new' LIMIT 1", store.table("request")))
              .empty();
}

Names named_by_unread_requests(sql::Transaction& tx, const Store& store,
                               const std::string& entity_type, const Names& entity_ids) {
  Names found;
  in_parts(entity_ids, list_size, [&](auto part) {
    const std::set<std::string> asked(part.begin(), part.end());
    const sql::Rows rows = tx.query(
        Sql("SELECT entity_id, tenant_id FROM {} WHERE status = 'new' AND {}",
            store.table("request"), may_have_ids(store, entity_type, {part.begin(), part.end()})));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Fields fields(rows, row);
      std::ranges::move(ids_matching(asked, read_entity_id(fields)), std::back_inserter(found));
    }
  });
  return found;
}

// A request that has no tombstone yet claims its row under a negative deletion number.
Names claimed_restorably(sql::Transaction& tx, const Store& store, const Ids& claim_key_ids,
                         const Names& row_keys) {
  Names found;
  in_parts(row_keys, list_size, [&](auto part) {
    const Sql query(
        "SELECT c.row_key FROM {} AS c WHERE c.target IN {} AND c.row_key IN {} AND (c.deletion < 0"
        " OR (SELECT count(*) FROM {} AS t WHERE t.id = c.deletion AND {}) > 0)",
        store.table("claim"), store.list(claim_key_ids), store.list(part), store.table("tombstone"),
        is_restorable());
    std::ranges::copy(texts_in(tx.query(query)), std::back_inserter(found));
  });
  return found;
}

}  // namespace sexton::store
