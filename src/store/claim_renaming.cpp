#include "store/claim_renaming.h"

#include "store/table_name.h"

namespace sexton::store {

// A request that arrives during the install is claimed at both points. The keys of erased rows are
// stored under the negative of their point.
void rename_claims(sql::Transaction& tx, const Store& store, std::int64_t from, std::int64_t to) {
  using sql::Sql;
  const Sql table = store.table("claim");
  for (const std::int64_t sign : {1, -1}) {
    const Sql old_target = Sql::number(sign * from);
    const Sql new_target = Sql::number(sign * to);
    tx.execute(
        Sql("DELETE FROM {} WHERE target = {} AND (deletion, row_key) IN (SELECT * FROM"
            " (SELECT DISTINCT deletion, row_key FROM {} WHERE target = {}) AS sexton_twin)",
            table, old_target, table, new_target));
    tx.execute(Sql("UPDATE {} SET target = {} WHERE target = {}", table, new_target, old_target));
  }
}

sql::Sql forget_marks(const Store& store, std::int64_t point) {
  return sql::Sql("UPDATE {} SET mark = NULL WHERE target = {} AND mark >= 0", store.table("claim"),
                  sql::Sql::number(point));
}

}  // namespace sexton::store
