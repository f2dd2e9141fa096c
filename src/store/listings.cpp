#include "store/listings.h"

#include <algorithm>

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

Tombstones list_deletions(sql::Transaction& tx, const Store& store, Era era,
                          const ListFilter& filter, const PageRange& range) {
  const Sql wanted = sql::all_of(
      {equals_if_given("status", filter.kind), equals_if_given("entity_type", filter.entity_type),
       equals_if_given("entity_id", filter.entity_id),
       equals_if_given("tenant_id", filter.tenant_id),
       any_contains({"entity_id", "operator_id", "reason"}, filter.search)});
  const Ids ids = numbers_in(tx.query(
      Sql("SELECT id FROM {} {}", store.table(era == Era::history ? "history" : "tombstone"),
          range.select(wanted))));
  return read_tombstones(tx, store, ids, sql::Lock::none, Era::both);
}

DeadLetters list_dead_letters(sql::Transaction& tx, const Store& store, std::int64_t after,
                              std::int64_t limit) {
  return find_dead_letters(tx, store, Sql("id > {}", Sql::number(after)), limit);
}

OrphanTasks tasks_with_ids(sql::Transaction& tx, const Store& store, const Ids& ids) {
  return find_tasks(tx, store, Sql("id IN {}", store.list(ids)));
}

Deliveries list_deliveries(sql::Transaction& tx, const Store& store, const DeliveryFilter& filter,
                           std::int64_t limit) {
  const Sql wanted =
      sql::all_of({Sql("id > {}", Sql::number(filter.after)),
                   filter.target ? Sql("target = {}", sql::Value::text(*filter.target)) : Sql(),
                   filter.only_failed ? Sql("attempts > 0") : Sql()});
  return find_deliveries(tx, store, Sql("{} ORDER BY id LIMIT {}", wanted, Sql::number(limit)));
}

Ids queued_delivery_ids(sql::Transaction& tx, const Store& store, const Ids& ids) {
  return numbers_in(
      tx.query(Sql("SELECT id FROM {} WHERE id IN {}", store.table("delivery"), store.list(ids))));
}

DeliverySelection select_deliveries(sql::Transaction& tx, const Store& store,
                                    const std::optional<std::string>& target, const Ids& ids) {
  const Sql named =
      target ? Sql("target = {}", sql::Value::text(*target)) : Sql("id IN {}", store.list(ids));
  const sql::Rows rows =
      tx.query(Sql("SELECT target, count(*), max(id) FROM {} WHERE {} GROUP BY target",
                   store.table("delivery"), named));
  DeliverySelection selection;
  std::int64_t last = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    selection.counts.emplace(rows.at(row, 0).bytes, rows.at(row, 1).integer());
    last = std::max(last, rows.at(row, 2).integer());
  }
  selection.condition = Sql("{} AND id <= {}", named, Sql::number(last));
  return selection;
}

}  // namespace sexton::store
