#include "erasure/duplicate_ids.h"

#include <fmt/core.h>

#include "cascade/plan/statements.h"

namespace sexton::erasure {

std::string DuplicateIds::cause() const {
  return fmt::format("several rows have the same ID in {}, which must be unique",
                     graph::describe(key_));
}

std::vector<bool> DuplicateIds::keeps(sql::Transaction& tx, const sql::Columns& identity,
                                      const sql::Rows& keys) const {
  const sql::Dialect& dialect = tx.dialect();
  const sql::Rows rows = tx.query(
      sql::Sql("SELECT sexton_n, {} FROM {}", cascade::statements::read_list(dialect, key_.columns),
               dialect.join(sql::match_own(relation(), identity, keys))));
  const sql::Rows ids = rows.columns(1, key_.columns.size());
  const sql::Rows repeated =
      tx.query(sql::Sql("SELECT sexton_n FROM {} GROUP BY sexton_n HAVING count(*) > 1",
                        dialect.join(sql::match_own(relation(), key_.columns, ids))));
  std::vector<bool> kept(keys.size());
  for (std::size_t row = 0; row < repeated.size(); ++row)
    kept.at(rows.at(repeated.at(row, 0).integer(), 0).integer()) = true;
  return kept;
}

}  // namespace sexton::erasure
