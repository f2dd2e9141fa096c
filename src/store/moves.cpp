#include "store/moves.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

void forget_moves(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  tx.execute(
      Sql("DELETE FROM {} WHERE deletion IN {}", store.table("move"), store.list(deletions)));
}

Ids find_reused(sql::Transaction& tx, const Store& store) {
  return numbers_in(tx.query(Sql("SELECT -deletion FROM {} WHERE deletion < 0 LIMIT {}",
                                 store.table("move"), Sql::number(list_size))));
}

void forget_reuse(sql::Transaction& tx, const Store& store, Ids deletions) {
  for (std::int64_t& id : deletions) id = -id;
  forget_moves(tx, store, deletions);
}

}  // namespace sexton::store
