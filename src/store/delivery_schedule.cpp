#include "store/delivery_schedule.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

namespace {

Sql is_backoff_over(sql::Pattern row, const RetryTime& time) {
  return sql::any_of(
      {Sql("{}.next_try <= {}", Sql(row), value_of(time.now)),
       time.eager_since ? Sql("{}.tried_at < {}", Sql(row), value_of(*time.eager_since)) : Sql()});
}

Sql is_target_free(const Store& store, const std::string& target, const RetryTime& time) {
  return Sql(
      "NOT EXISTS (SELECT 1 FROM {} AS r WHERE r.target = {} AND (r.held_until > {} OR NOT {}))",
      store.table("route"), sql::Value::text(target), value_of(time.now),
      is_backoff_over("r", time));
}

// A condition on sexton_delivery as `d`.
Sql is_delivery_due(const std::string& target, const RetryTime& time) {
  return Sql("d.target = {} AND {}", sql::Value::text(target), is_backoff_over("d", time));
}

}  // namespace

sql::Sql has_due_delivery(const Store& store, const std::string& target, const RetryTime& time) {
  // The CASE avoids reading the long queue of a target that is down.
  return Sql(
      "CASE WHEN {} THEN (SELECT 1 FROM {} AS d WHERE {} ORDER BY d.next_try LIMIT 1) END = 1",
      is_target_free(store, target, time), store.table("delivery"), is_delivery_due(target, time));
}

TargetWork find_target_work(sql::Transaction& tx, const Store& store, const std::string& target,
                            const RetryTime& time) {
  const sql::Rows control =
      tx.query(Sql("SELECT paused_at FROM {} WHERE {}", store.table("control"),
                   has_due_delivery(store, target, time)));
  if (control.empty()) return TargetWork::none;
  return control.at(0, 0).is_null() ? TargetWork::due : TargetWork::due_but_paused;
}

bool can_send_to(sql::Transaction& tx, const Store& store, const std::string& target,
                 const RetryTime& time) {
  return !tx.query(Sql("SELECT 1 FROM {} WHERE {}", store.table("control"),
                       is_target_free(store, target, time)))
              .empty();
}

Deliveries find_due_deliveries(sql::Transaction& tx, const Store& store, const std::string& target,
                               const RetryTime& time, std::int64_t limit) {
  return find_deliveries(
      tx, store,
      Sql("{} ORDER BY next_try, id LIMIT {}", is_delivery_due(target, time), Sql::number(limit)));
}

Deliveries find_target_deliveries(sql::Transaction& tx, const Store& store,
                                  const std::string& target, const sql::Sql& condition) {
  return find_deliveries(tx, store,
                         Sql("target = {} AND {} ORDER BY next_try, id LIMIT {}",
                             sql::Value::text(target), condition, Sql::number(list_size)));
}

Ids find_deletions_queued_for(sql::Transaction& tx, const Store& store, const std::string& target,
                              std::int64_t after) {
  return numbers_in(
      tx.query(Sql("SELECT DISTINCT deletion FROM {} WHERE deletion > {} AND target = {} ORDER BY "
                   "deletion LIMIT {}",
                   store.table("delivery"), Sql::number(after), sql::Value::text(target),
                   Sql::number(list_size))));
}

Deliveries read_deliveries(sql::Transaction& tx, const Store& store, const Ids& ids) {
  return find_deliveries(tx, store, Sql("id IN {}", store.list(ids)));
}

void record_delivery_failure(sql::Transaction& tx, const Store& store, const Ids& ids,
                             const DeliveryFailure& failure) {
  tx.execute(Sql(
      "UPDATE {} SET attempts = {}, last_error = {}, tried_at = {}, next_try = {} WHERE id IN {}",
      store.table("delivery"), Sql::number(failure.attempts), sql::Value::text(failure.error),
      value_of(failure.tried_at), value_of(failure.next_try), store.list(ids)));
}

}  // namespace sexton::store
