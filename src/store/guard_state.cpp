#include "store/guard_state.h"

#include "store/schema.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

constexpr std::string_view off_prefix = "off ";
constexpr std::size_t longest_generation = 64;

}  // namespace

std::vector<sql::StateTable> guard_tables() {
  using Type = sql::StateColumn::Type;
  return {{"sexton_late_search",
           {{"id", Type::serial, required}, {"last_deletion", Type::integer, required}},
           {"id"}}};
}

bool guards_are_off(const Control& control) {
  return control.generation.starts_with(off_prefix);
}

std::string generation_without_guards(const std::string& generation) {
  return (std::string(off_prefix) + generation).substr(0, longest_generation);
}

void write_guards_off(sql::Transaction& tx, const Store& store, const Control& control) {
  tx.execute(Sql("UPDATE {} SET generation = {}", store.table("control"),
                 sql::Value::text(generation_without_guards(control.generation))));
}

std::string reason_for_guards_off(sql::Transaction& tx, const Store& store) {
  const Names reasons = texts_in(tx.query(Sql(
      "SELECT coalesce(reason, '') FROM {} WHERE action = 'guards off' ORDER BY id DESC LIMIT 1",
      store.table("audit"))));
  return reasons.empty() ? std::string() : reasons[0];
}

Tombstones find_restorable(sql::Transaction& tx, const Store& store, std::int64_t after) {
  return find_by_state(tx, store, Sql("status IN ('pending', 'blocked')"), list_size, after);
}

Sql ask_for_late_search(const Store& store) {
  return Sql("INSERT INTO {} (last_deletion) VALUES (0)", store.table("late_search"));
}

std::optional<LateSearch> read_late_search(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(
      Sql("SELECT id, last_deletion FROM {} ORDER BY id DESC LIMIT 1", store.table("late_search")));
  if (rows.empty()) return std::nullopt;
  return LateSearch{rows.at(0, 0).integer(), rows.at(0, 1).integer()};
}

void save_late_search(sql::Transaction& tx, const Store& store, const LateSearch& search) {
  tx.execute(Sql("UPDATE {} SET last_deletion = {} WHERE id = {}", store.table("late_search"),
                 Sql::number(search.after), Sql::number(search.id)));
}

void end_late_search(sql::Transaction& tx, const Store& store, const LateSearch& search) {
  tx.execute(
      Sql("DELETE FROM {} WHERE id <= {}", store.table("late_search"), Sql::number(search.id)));
}

Tombstones find_deleted(sql::Transaction& tx, const Store& store, std::int64_t after) {
  const Sql is_deleted(
      "status IN ('confirmed', 'purged') AND stage = {} AND expired = 0 AND source <> 'retention'",
      value_of(Stage::deleted));
  return find_by_state(tx, store, is_deleted, list_size, after);
}

}  // namespace sexton::store
