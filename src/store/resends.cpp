#include "store/resends.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

void start_resend(sql::Transaction& tx, const Store& store, const std::string& service) {
  save_resend(tx, store, {service});
}

std::optional<Resend> next_resend(sql::Transaction& tx, const Store& store) {
  const sql::Rows row =
      tx.query(Sql("SELECT service, last_deletion, last_notice FROM {} ORDER BY service LIMIT 1",
                   store.table("resend")));
  if (row.empty()) return std::nullopt;
  Resend resend;
  Fields(row, 0) >> resend.service >> resend.last_deletion >> resend.last_notice;
  return resend;
}

void save_resend(sql::Transaction& tx, const Store& store, const Resend& resend) {
  Values row(3);
  row << resend.service << resend.last_deletion << resend.last_notice;
  store.insert(tx, "resend", {"service", "last_deletion", "last_notice"}, row,
               store.state_dialect().on_conflict({"service"}, {"last_deletion", "last_notice"}));
}

void end_resend(sql::Transaction& tx, const Store& store, const std::string& service) {
  tx.execute(
      Sql("DELETE FROM {} WHERE service = {}", store.table("resend"), sql::Value::text(service)));
}

Tombstones find_finished(sql::Transaction& tx, const Store& store, std::int64_t after) {
  const Sql is_finished("phase = {} AND source NOT IN ('stream', 'imposed')",
                        value_of(Phase::finished));
  return find_by_state(tx, store, is_finished, list_size, after, Era::both);
}

sql::StateTable resend_table() {
  using Type = sql::StateColumn::Type;
  return {"sexton_resend",
          {{"service", Type::name, required},
           {"last_deletion", Type::integer, required},
           {"last_notice", Type::name}},
          {"service"}};
}

}  // namespace sexton::store
