#include "store/moves.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

void forget_moves(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  tx.execute(
      Sql("DELETE FROM {} WHERE deletion IN {}", store.table("move"), store.list(deletions)));
}

Ids with_moves(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  return numbers_in(tx.query(Sql("SELECT DISTINCT deletion FROM {} WHERE deletion IN {}",
                                 store.table("move"), store.list(deletions))));
}

void ask_to_mark_again(sql::Transaction& tx, const Store& store) {
  tx.execute(
      Sql("INSERT INTO {} (deletion) SELECT id FROM {} WHERE status IN ('pending', 'blocked')",
          store.table("move"), store.table("tombstone")));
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
