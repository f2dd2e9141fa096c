#include "store/claimed_keys.h"

#include "store/claims.h"
#include "store/entity_columns.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

namespace {

// Returns the status of each claim's deletion, and then `columns`.
sql::Rows select_claims(sql::Transaction& tx, const Store& store, sql::Pattern columns,
                        const Sql& condition) {
  return tx.query(
      Sql("SELECT (SELECT t.status FROM {} AS t WHERE t.id = c.deletion), {} FROM {} AS c WHERE {}",
          store.table("tombstone"), Sql(columns), store.table("claim"), condition));
}

}  // namespace

bool has_claims_at(sql::Transaction& tx, const Store& store, std::int64_t point) {
  return !tx.query(Sql("SELECT 1 FROM {} WHERE target = {} LIMIT 1", store.table("claim"),
                       Sql::number(point)))
              .empty();
}

std::vector<ClaimedKey> claimed_row_keys(sql::Transaction& tx, const Store& store,
                                         std::int64_t point, const Names& row_keys) {
  std::vector<ClaimedKey> claimed;
  in_parts(row_keys, list_size, [&](auto part) {
    const sql::Rows rows =
        select_claims(tx, store, "row_key",
                      Sql("target = {} AND row_key IN {}", Sql::number(point), store.list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row)
      claimed.push_back({std::string(rows.at(row, 1).bytes), rows.at(row, 0).bytes == "purged"});
  });
  return claimed;
}

std::vector<ClaimedKey> claimed_entity_ids(sql::Transaction& tx, const Store& store,
                                           const std::string& entity_type, const Names& ids) {
  std::vector<ClaimedKey> claimed;
  in_parts(ids, list_size, [&](auto part) {
    const std::set<std::string> asked(part.begin(), part.end());
    const sql::Rows rows =
        select_claims(tx, store, "entity_id, tenant_id",
                      may_have_ids(store, entity_type, {part.begin(), part.end()}));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Fields fields(rows, row);
      std::string status;
      fields >> status;
      for (std::string& id : ids_matching(asked, read_entity_id(fields)))
        claimed.push_back({std::move(id), status == "purged"});
    }
  });
  return claimed;
}

Sql is_claimed_as_redacted(const Store& store, std::int64_t point, const Sql& row_key) {
  return Sql(
      "EXISTS (SELECT 1 FROM {} AS sexton_c WHERE sexton_c.target = {} AND sexton_c.row_key = {} "
      "AND sexton_c.mark = {})",
      store.table("claim"), Sql::number(point), row_key, Sql::number(Claim::row_was_redacted));
}

}  // namespace sexton::store
