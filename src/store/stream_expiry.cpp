#include "store/stream_expiry.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

Names find_expired_answers(sql::Transaction& tx, const Store& store, Instant cutoff) {
  const auto find_in = [&](const TableName& table) {
    return texts_in(tx.query(Sql(
        "SELECT a.event_id FROM {} AS a LEFT JOIN {} AS n ON n.event_id = a.event_id"
        " WHERE a.changed_at < {} AND NOT EXISTS"
        " (SELECT 1 FROM {} AS t WHERE t.delete_event_id = coalesce(n.cause, a.event_id)) LIMIT {}",
        store.table(table), store.table("notice"), value_of(cutoff), store.table("tombstone"),
        Sql::number(list_size))));
  };
  const Names answered = find_in("answer");
  return answered.empty() ? find_in("delay") : answered;
}

void delete_answers(sql::Transaction& tx, const Store& store, const Names& event_ids) {
  for (const char* table : {"answer", "delay"})
    tx.execute(
        Sql("DELETE FROM {} WHERE event_id IN {}", store.table(table), store.list(event_ids)));
}

}  // namespace sexton::store
