#include "store/reset.h"

#include <algorithm>

#include "store/control.h"
#include "store/schema.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

std::optional<Instant> first_deletion_at(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows =
      tx.query(Sql("SELECT deleted_at FROM {} ORDER BY id LIMIT 1", store.table("deletion")));
  std::optional<Instant> at;
  if (!rows.empty()) Fields(rows, 0) >> at;
  return at;
}

// Without its positions, the agent would read the stream again and repeat old deletions.
void empty_state(sql::Transaction& tx, const Store& store) {
  Names kept{"sexton_control", "sexton_object", "sexton_counter",
             "sexton_lease",   "sexton_stream", "sexton_position",
             "sexton_service", "sexton_source", "sexton_name_claim"};
  for (const sql::StateTable& table : store.state_dialect().own_tables())
    kept.push_back(table.name);
  for (const sql::StateTable& table : all_tables(store)) {
    if (std::ranges::count(kept, table.name) > 0) continue;
    tx.execute(
        Sql("DELETE FROM {}", store.state_dialect().name(store.home(), store.home(), table.name)));
  }
  tx.execute(Sql("UPDATE {} SET last_audit = 0, audit_hash = NULL, hour_began = NULL, in_hour = 0",
                 store.table("counter")));
  write_pause(tx, store, {});
}

}  // namespace sexton::store
