#include "store/shared_holds.h"

#include <fmt/format.h>

#include <array>

#include <algorithm>
#include "base/ids.h"
#include "store/control.h"
#include "store/entity_columns.h"
#include "store/hold_replies.h"
#include "store/hold_requests.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Names shared_hold_columns{"id",          "hold_id",   "origin",     "entity_type",
                                "entity_id",   "row_key",   "root",       "is_local",
                                "operator_id", "reason",    "placed_at",  "changed_at",
                                "is_released", "is_unsent", "is_unwalked"};

// A flag is 1 or NULL, so that its index holds only the rows that have it.
std::optional<std::int64_t> as_flag(bool is_set) {
  return is_set ? std::optional<std::int64_t>(1) : std::nullopt;
}

void select_shared(sql::Transaction& tx, const Store& store, const Sql& rest, SharedHolds& holds) {
  const sql::Rows rows =
      tx.query(Sql("SELECT {} FROM {} WHERE {}", sql::name_list(shared_hold_columns),
                   store.table("shared_hold"), rest));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    SharedHold& hold = holds.emplace_back();
    std::string id;
    std::array<std::optional<std::int64_t>, 4> flags;
    Fields(rows, row) >> id >> hold.hold_id >> hold.origin >> hold.entity_type >> hold.entity_id >>
        hold.row_key >> hold.root >> flags[0] >> hold.operator_id >> hold.reason >>
        hold.placed_at >> hold.changed_at >> flags[1] >> flags[2] >> flags[3];
    hold.is_local = flags[0].has_value();
    hold.is_released = flags[1].has_value();
    hold.is_unsent = flags[2].has_value();
    hold.is_unwalked = flags[3].has_value();
  }
}

Sql is_standing() {
  return Sql("is_released IS NULL AND (origin IS NOT NULL OR root IS NULL)");
}

void clear_flag(sql::Transaction& tx, const Store& store, const Sql& flag,
                const SharedHolds& holds) {
  Names ids;
  for (const SharedHold& hold : holds) ids.push_back(hold.id());
  in_parts(ids, list_size, [&](auto part) {
    tx.execute(Sql("UPDATE {} SET {} = NULL WHERE id IN {}", store.table("shared_hold"), flag,
                   store.list(part)));
  });
}

// Lists the operators and reasons of this service's holds on one row or, if it has none, of the
// first other service's.
Hold protection_by(const SharedHolds& holds, Instant now) {
  const auto own = std::ranges::find_if(holds, &SharedHold::is_placed_here);
  const SharedHold& first = own == holds.end() ? holds.front() : *own;
  const auto listed = [&](std::string SharedHold::* field) {
    Names texts;
    for (const SharedHold& hold : holds) {
      const std::string& text = hold.*field;
      if (hold.origin == first.origin && !text.empty() && std::ranges::count(texts, text) == 0)
        texts.push_back(text);
    }
    return fmt::format("{}", fmt::join(texts, "; "));
  };
  return {.entity_type = first.entity_type,
          .row_key = first.row_key,
          .entity_id = first.entity_id,
          .operator_id = listed(&SharedHold::operator_id),
          .reason = listed(&SharedHold::reason),
          .created_at = now,
          .origin = first.origin};
}

// `own_releases` says for each row key whether a hold that was placed here has just been released.
void update_rows(sql::Transaction& tx, const Store& store, const std::string& entity_type,
                 const std::map<std::string, bool>& own_releases, Instant now) {
  Names keys;
  for (const auto& [key, is_released] : own_releases) keys.push_back(key);
  std::map<std::string, SharedHolds> by_row;
  for (const SharedHold& hold : standing_holds_on(tx, store, entity_type, keys))
    by_row[hold.row_key].push_back(hold);
  std::map<std::string, Hold> wanted;
  for (const auto& [key, standing] : by_row) wanted[key] = protection_by(standing, now);
  for (const Hold& current : holds_on(tx, store, entity_type, keys)) {
    const auto found = wanted.find(current.row_key);
    const bool is_own = current.origin.empty() && !own_releases.at(current.row_key);
    if (found == wanted.end()) {
      if (!is_own) delete_hold(tx, store, current);
    } else if (is_own && !found->second.origin.empty()) {
      wanted.erase(found);
    }
  }
  Holds holds;
  for (auto& [key, hold] : wanted) holds.push_back(std::move(hold));
  save_holds(tx, store, holds);
}

}  // namespace

std::string SharedHold::id() const {
  return sha256(fmt::format("{}\n{}\n{}\n{}", hold_id, origin, entity_type, entity_id));
}

std::string SharedHold::describe() const {
  return Hold{
      .entity_type = entity_type, .entity_id = entity_id, .reason = reason, .origin = origin}
      .describe();
}

std::map<std::string, SharedHold> shared_holds_by_id(sql::Transaction& tx, const Store& store,
                                                     const Names& ids) {
  SharedHolds holds;
  in_parts(ids, list_size,
           [&](auto part) { select_shared(tx, store, Sql("id IN {}", store.list(part)), holds); });
  std::map<std::string, SharedHold> by_id;
  for (const SharedHold& hold : holds) by_id[hold.id()] = hold;
  return by_id;
}

void save_shared_holds(sql::Transaction& tx, const Store& store, const SharedHolds& holds) {
  Values values(shared_hold_columns.size());
  for (const SharedHold& hold : holds) {
    values << hold.id() << hold.hold_id << hold.origin << hold.entity_type << hold.entity_id
           << hold.row_key << hold.root << as_flag(hold.is_local) << hold.operator_id << hold.reason
           << hold.placed_at << hold.changed_at << as_flag(hold.is_released)
           << as_flag(hold.is_unsent) << as_flag(hold.is_unwalked);
  }
  store.insert(
      tx, "shared_hold", shared_hold_columns, values,
      store.state_dialect().on_conflict({"id"}, {"operator_id", "reason", "changed_at",
                                                 "is_released", "is_unsent", "is_unwalked"}));
}

SharedHolds standing_holds_on(sql::Transaction& tx, const Store& store,
                              const std::string& entity_type, const Names& row_keys) {
  SharedHolds holds;
  in_parts(row_keys, list_size, [&](auto part) {
    select_shared(tx, store,
                  Sql("entity_type = {} AND row_key IN {} AND {} ORDER BY placed_at",
                      sql::Value::text(entity_type), store.list(part), is_standing()),
                  holds);
  });
  return holds;
}

SharedHolds read_shared_holds(sql::Transaction& tx, const Store& store, SharedHoldSet set,
                              const std::string& after) {
  const Sql wanted = set == SharedHoldSet::standing ? is_standing()
                     : set == SharedHoldSet::unwalked
                         ? Sql("is_unwalked = 1")
                         : Sql("is_unsent = 1 AND (origin IS NULL OR is_unwalked IS NULL)");
  SharedHolds holds;
  select_shared(tx, store,
                Sql("{} AND id > {} ORDER BY id LIMIT {}", wanted, sql::Value::text(after),
                    Sql::number(list_size)),
                holds);
  return holds;
}

void update_protection(sql::Transaction& tx, const Store& store, const SharedHolds& changed,
                       Instant now) {
  std::map<std::string, std::map<std::string, bool>> by_type;
  for (const SharedHold& hold : changed) {
    if (hold.is_passed_on() || hold.row_key.empty()) continue;
    by_type[hold.entity_type][hold.row_key] |= hold.is_placed_here() && hold.is_released;
  }
  for (const auto& [type, own_releases] : by_type) update_rows(tx, store, type, own_releases, now);
}

SharedHolds unshared_holds(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(
      Sql("SELECT entity_type, entity_id, tenant_id, row_key, operator_id, reason, created_at FROM "
          "{} AS h"
          " WHERE origin IS NULL AND NOT EXISTS (SELECT 1 FROM {} AS s"
          " WHERE s.entity_type = h.entity_type AND s.row_key = h.row_key AND s.origin IS NULL"
          " AND s.root IS NULL AND s.is_released IS NULL)",
          store.table("hold"), store.table("shared_hold")));
  SharedHolds holds(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    SharedHold& hold = holds[row];
    Fields fields(rows, row);
    fields >> hold.entity_type;
    hold.entity_id = read_entity_id(fields);
    fields >> hold.row_key >> hold.operator_id >> hold.reason >> hold.placed_at;
  }
  return holds;
}

std::set<std::string> release_passed_on(sql::Transaction& tx, const Store& store,
                                        const Names& hold_ids) {
  std::set<std::string> ended;
  in_parts(hold_ids, list_size, [&](auto part) {
    const Names some = texts_in(
        tx.query(Sql("SELECT hold_id FROM {} WHERE hold_id IN {} GROUP BY hold_id"
                     " HAVING count(is_released) > 0"
                     " AND count(CASE WHEN root IS NULL AND is_released IS NULL THEN 1 END) = 0",
                     store.table("shared_hold"), store.list(part))));
    if (some.empty()) return;
    tx.execute(
        Sql("UPDATE {} SET is_released = 1, is_unsent = 1"
            " WHERE hold_id IN {} AND origin IS NULL AND is_released IS NULL",
            store.table("shared_hold"), store.list(some)));
    delete_hold_replies(tx, store, some);
    ended.insert(some.begin(), some.end());
  });
  return ended;
}

void set_walked(sql::Transaction& tx, const Store& store, const SharedHolds& holds) {
  clear_flag(tx, store, Sql("is_unwalked"), holds);
}

void set_sent(sql::Transaction& tx, const Store& store, const SharedHolds& holds) {
  clear_flag(tx, store, Sql("is_unsent"), holds);
}

// The trees are walked again too, since a new subscriber may refer to entities in them.
void resend_holds(sql::Transaction& tx, const Store& store, const std::string& entity_type) {
  const Sql table = store.table("shared_hold");
  const Sql is_of_type =
      entity_type.empty() ? Sql() : Sql("entity_type = {}", sql::Value::text(entity_type));
  tx.execute(Sql("UPDATE {} SET is_unsent = 1 WHERE {}", table,
                 sql::all_of({Sql("origin IS NULL"), is_of_type})));
  tx.execute(Sql("UPDATE {} SET is_unwalked = 1 WHERE {}", table, is_standing()));
}

SharedHolds unmatched_holds(sql::Transaction& tx, const Store& store,
                            const std::string& entity_type) {
  SharedHolds holds;
  select_shared(tx, store,
                Sql("entity_type = {} AND row_key IS NULL AND {}", sql::Value::text(entity_type),
                    is_standing()),
                holds);
  return holds;
}

Sql any_hold_work(const Store& store) {
  const Sql table = store.table("shared_hold");
  return Sql(
      "(EXISTS (SELECT 1 FROM {} WHERE is_unsent = 1) OR EXISTS (SELECT 1 FROM {} WHERE"
      " is_unwalked = 1) OR EXISTS (SELECT 1 FROM {} WHERE origin <> ''))",
      table, table, store.table("hold_request"));
}

bool has_hold_work(sql::Transaction& tx, const Store& store) {
  return store.count(tx, "control", any_hold_work(store)) > 0;
}

std::vector<sql::StateTable> shared_hold_tables() {
  using Type = sql::StateColumn::Type;
  return {{"sexton_shared_hold",
           {{"id", Type::name, required},
            {"hold_id", Type::name, required},
            {"origin", Type::name},
            {"entity_type", Type::name, required},
            {"entity_id", Type::id, required},
            {"row_key", Type::key},
            {"root", Type::text},
            {"is_local", Type::integer},
            {"operator_id", Type::text},
            {"reason", Type::text},
            {"placed_at", Type::time, required},
            {"changed_at", Type::time, required},
            {"is_released", Type::integer},
            {"is_unsent", Type::integer},
            {"is_unwalked", Type::integer}},
           {"id"},
           {{{"hold_id"}},
            {{"entity_type", "row_key"}},
            {.columns = {"is_unsent", "id"}, .sparse = true},
            {.columns = {"is_unwalked", "id"}, .sparse = true}}},
          hold_reply_table(),
          hold_request_table()};
}

}  // namespace sexton::store
