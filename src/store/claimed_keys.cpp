#include "store/claimed_keys.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

namespace {

std::vector<ClaimedKey> find_claimed(sql::Transaction& tx, const Store& store, sql::Pattern column,
                                     const Sql& condition, const Names& keys) {
  std::vector<ClaimedKey> claimed;
  in_parts(keys, list_size, [&](auto part) {
    const sql::Rows rows = tx.query(
        Sql("SELECT {}, (SELECT t.status FROM {} AS t WHERE t.id = c.deletion) FROM {} AS c "
            "WHERE {} AND {} IN {}",
            Sql(column), store.table("tombstone"), store.table("claim"), condition, Sql(column),
            store.list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row)
      claimed.push_back({std::string(rows.at(row, 0).bytes), rows.at(row, 1).bytes == "purged"});
  });
  return claimed;
}

}  // namespace

bool has_claims_at(sql::Transaction& tx, const Store& store, std::int64_t point) {
  return !tx.query(Sql("SELECT 1 FROM {} WHERE target = {} LIMIT 1", store.table("claim"),
                       Sql::number(point)))
              .empty();
}

std::vector<ClaimedKey> claimed_row_keys(sql::Transaction& tx, const Store& store,
                                         std::int64_t point, const Names& row_keys) {
  return find_claimed(tx, store, "c.row_key", Sql("c.target = {}", Sql::number(point)), row_keys);
}

std::vector<ClaimedKey> claimed_entity_ids(sql::Transaction& tx, const Store& store,
                                           const std::string& entity_type, const Names& ids) {
  return find_claimed(tx, store, "c.entity_id",
                      Sql("c.entity_type = {}", sql::Value::text(entity_type)), ids);
}

}  // namespace sexton::store
