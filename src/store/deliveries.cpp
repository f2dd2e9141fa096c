#include "store/deliveries.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "sql/inspector.h"
#include "store/delays.h"
#include "store/entity_columns.h"
#include "store/reviews.h"
#include "store/schema.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Names written{"target",   "step",       "line",        "deletion",   "delete_event_id",
                    "event_id", "row_table",  "entity_type", "entity_id",  "row_columns",
                    "key_size", "row_values", "is_unread",   "created_at", "attempts"};
const Names delivered_counts{"marks",         "purges",          "unread",    "given_up",
                             "files_deleted", "files_not_found", "files_kept"};
const Names target_state_columns{"target",   "holder",   "held_until", "failures",
                                 "tried_at", "next_try", "last_error"};

using Entities = std::multimap<std::pair<std::string, std::string>, Tombstone>;

// A deletion also waits for deliveries of its own entity that another deletion, or retention, made.
Entities open_deletions_of(sql::Transaction& tx, const Store& store, const Deliveries& deliveries) {
  std::map<std::string, Names> ids;
  for (const Delivery& each : deliveries) {
    if (!each.entity_type.empty()) ids[each.entity_type].push_back(each.entity_id);
  }
  Entities open;
  for (const auto& [type, some] : ids) {
    for (const Tombstone& tombstone :
         find_by_identity(tx, store, may_have_ids(store, type, some))) {
      if (tombstone.status != Status::purged && tombstone.status != Status::restored)
        open.emplace(std::pair(tombstone.entity_type, tombstone.entity_id), tombstone);
    }
  }
  return open;
}

// Reads a row that has one column, and then `delivered_counts`.
template <typename Name>
std::pair<Name, Delivered> delivered_in(const sql::Rows& rows, std::size_t row) {
  Name name{};
  Delivered sum;
  Fields(rows, row) >> name >> sum.marks >> sum.purges >> sum.unread >> sum.given_up >>
      sum.files.deleted >> sum.files.not_found >> sum.files.kept;
  return {name, sum};
}

void add_delivered(sql::Transaction& tx, const Store& store, const std::string& target,
                   std::map<std::int64_t, Delivered> sums) {
  Ids ids;
  for (const auto& [id, sum] : sums) ids.push_back(id);
  const sql::Rows rows =
      tx.query(Sql("SELECT deletion, {} FROM {} WHERE deletion IN {} AND target = {}",
                   sql::name_list(delivered_counts), store.table("delivered"), store.list(ids),
                   sql::Value::text(target)));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto [id, stored] = delivered_in<std::int64_t>(rows, row);
    sums.at(id) += stored;
  }
  Names columns{"deletion", "target"};
  columns.insert(columns.end(), delivered_counts.begin(), delivered_counts.end());
  Values values(columns.size());
  for (const auto& [id, sum] : sums) {
    values << id << target << sum.marks << sum.purges << sum.unread << sum.given_up
           << sum.files.deleted << sum.files.not_found << sum.files.kept;
  }
  store.insert(tx, "delivered", columns, values,
               store.state_dialect().on_conflict({"deletion", "target"}, delivered_counts));
}

void count(Delivered& sum, const Delivery& delivery, bool is_given_up) {
  if (delivery.step == DeliveryStep::mark && !is_given_up) ++sum.marks;
  if (delivery.step != DeliveryStep::purge && delivery.step != DeliveryStep::redact) return;
  ++(is_given_up ? sum.given_up : delivery.is_unread ? sum.unread : sum.purges);
  sum.files += delivery.files;
}

}  // namespace

std::vector<sql::StateTable> delivery_tables() {
  using Type = sql::StateColumn::Type;
  return {{"sexton_delivery",
           {{"id", Type::serial, required},
            {"target", Type::name, required},
            {"step", Type::integer, required},
            {"line", Type::name, required},
            {"deletion", Type::integer},
            {"delete_event_id", Type::name},
            {"event_id", Type::name},
            {"row_table", Type::text},
            {"entity_type", Type::name},
            {"entity_id", Type::id},
            {"row_columns", Type::text, required},
            {"key_size", Type::integer, required},
            {"row_values", Type::bytes, required},
            {"is_unread", Type::integer, required},
            {"created_at", Type::time, required},
            {"attempts", Type::integer, required},
            {"tried_at", Type::time},
            {"next_try", Type::time, required},
            {"last_error", Type::text}},
           {"id"},
           {{{"target", "next_try", "id"}},
            {{"line", "id"}},
            {.columns = {"deletion"}, .sparse = true},
            {.columns = {"entity_type", "entity_id"}, .sparse = true}}},
          {"sexton_delivered",
           {{"deletion", Type::integer, required},
            {"target", Type::name, required},
            {"marks", Type::integer, required},
            {"purges", Type::integer, required},
            {"unread", Type::integer, required},
            {"given_up", Type::integer, required},
            {"files_deleted", Type::integer, required, Sql("0")},
            {"files_not_found", Type::integer, required, Sql("0")},
            {"files_kept", Type::integer, required, Sql("0")}},
           {"deletion", "target"}},
          {"sexton_route",
           {{"target", Type::name, required},
            {"holder", Type::name},
            {"held_until", Type::time},
            {"failures", Type::integer, required, Sql("0")},
            {"tried_at", Type::time},
            {"next_try", Type::time},
            {"last_error", Type::text}},
           {"target"}},
          delay_table()};
}

std::string name_of(DeliveryStep step) {
  constexpr std::array names{"mark", "restore", "purge", "redact"};
  return names.at(std::size_t(step));
}

FileCounts& FileCounts::operator+=(const FileCounts& more) {
  deleted += more.deleted;
  not_found += more.not_found;
  kept += more.kept;
  return *this;
}

Delivered& Delivered::operator+=(const Delivered& more) {
  marks += more.marks;
  purges += more.purges;
  unread += more.unread;
  given_up += more.given_up;
  files += more.files;
  return *this;
}

std::optional<sql::Cell> Delivery::cell(const std::string& column) const {
  const auto found = std::ranges::find(columns, column);
  if (found == columns.end()) return std::nullopt;
  return values.at(0, found - columns.begin());
}

std::string Delivery::row_name() const {
  std::vector<std::string_view> key;
  for (std::int64_t i = 0; i < key_size; ++i) key.push_back(values.at(0, i).bytes);
  return fmt::format("{} {}", entity_type.empty() ? table : entity_type, fmt::join(key, ", "));
}

void queue_deliveries(sql::Transaction& tx, const Store& store, const Deliveries& deliveries) {
  if (deliveries.empty()) return;
  const Instant now = tx.inspector().now();
  Names columns = written;
  columns.emplace_back("next_try");
  Values values(columns.size());
  for (const Delivery& each : deliveries) {
    values << each.target << each.step << each.line << each.deletion << each.delete_event_id
           << each.event_id << each.table << each.entity_type << each.entity_id
           << lines_of(each.columns) << each.key_size
           << bytes(each.values.fingerprint(0, 0, each.values.width()))
           << std::int64_t{each.is_unread ? 1 : 0} << now << each.attempts << now;
  }
  store.insert(tx, "delivery", columns, values);
}

Deliveries find_deliveries(sql::Transaction& tx, const Store& store, const Sql& rest) {
  const sql::Rows rows =
      tx.query(Sql("SELECT id, {}, tried_at, next_try, last_error FROM {} AS d WHERE {}",
                   sql::name_list(written), store.table("delivery"), rest));
  Deliveries deliveries(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Delivery& each = deliveries[row];
    std::string columns;
    std::string values;
    std::int64_t is_unread = 0;
    Fields(rows, row) >> each.id >> each.target >> each.step >> each.line >> each.deletion >>
        each.delete_event_id >> each.event_id >> each.table >> each.entity_type >> each.entity_id >>
        columns >> each.key_size >> values >> is_unread >> each.created_at >> each.attempts >>
        each.tried_at >> each.next_try >> each.error;
    each.columns = names_in(columns);
    each.values = sql::Rows(each.columns.size());
    each.values.add_fingerprinted(values, each.columns.size());
    each.is_unread = is_unread != 0;
  }
  return deliveries;
}

void keep_first_of_lines(sql::Transaction& tx, const Store& store, Deliveries& due) {
  const Sql table = store.table("delivery");
  Names lines;
  for (const Delivery& each : due) lines.push_back(each.line);
  Ids firsts = numbers_in(tx.query(
      Sql("SELECT min(id) FROM {} WHERE line IN {} GROUP BY line", table, store.list(lines))));
  std::ranges::sort(firsts);
  std::set<std::int64_t> elsewhere(firsts.begin(), firsts.end());
  std::map<std::string, Ids> behind;
  for (const Delivery& each : due) {
    if (elsewhere.erase(each.id) == 0) behind[each.line].push_back(each.id);
  }
  std::erase_if(due,
                [&](const Delivery& each) { return !std::ranges::binary_search(firsts, each.id); });
  if (elsewhere.empty()) return;

  std::map<std::tuple<Instant, std::optional<Instant>, std::string>, Ids> deferred;
  const Sql is_elsewhere("id IN {}", store.list(Ids(elsewhere.begin(), elsewhere.end())));
  for (const Delivery& first : find_deliveries(tx, store, is_elsewhere))
    std::ranges::copy(behind[first.line],
                      std::back_inserter(deferred[{first.next_try, first.tried_at, first.error}]));
  for (const auto& [how, ids] : deferred) {
    const auto& [next_try, tried_at, error] = how;
    tx.execute(Sql("UPDATE {} SET next_try = {}, tried_at = {}, last_error = {} WHERE id IN {}",
                   table, value_of(next_try), tried_at ? value_of(*tried_at) : Sql("NULL"),
                   error.empty() ? Sql("NULL") : Sql(sql::Value::text(error)), store.list(ids)));
  }
}

Names lines_with_purge(sql::Transaction& tx, const Store& store, const Names& lines) {
  return texts_in(
      tx.query(Sql("SELECT DISTINCT line FROM {} WHERE line IN {} AND step = {}",
                   store.table("delivery"), store.list(lines), value_of(DeliveryStep::purge))));
}

void withdraw_marks(sql::Transaction& tx, const Store& store, std::int64_t deletion,
                    const Names& lines) {
  in_parts(lines, list_size, [&](auto part) {
    tx.execute(Sql("DELETE FROM {} WHERE deletion = {} AND line IN {} AND step = {}",
                   store.table("delivery"), Sql::number(deletion), store.list(part),
                   value_of(DeliveryStep::mark)));
  });
}

std::map<std::string, Delivered> read_delivered(sql::Transaction& tx, const Store& store,
                                                std::int64_t deletion) {
  const sql::Rows rows = tx.query(Sql("SELECT target, {} FROM {} WHERE deletion = {}",
                                      sql::name_list(delivered_counts), store.table("delivered"),
                                      Sql::number(deletion)));
  std::map<std::string, Delivered> sums;
  for (std::size_t row = 0; row < rows.size(); ++row)
    sums.insert(delivered_in<std::string>(rows, row));
  return sums;
}

Ids with_missed_deliveries(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  return numbers_in(
      tx.query(Sql("SELECT DISTINCT deletion FROM {} WHERE deletion IN {} AND unread + given_up + "
                   "files_kept > 0",
                   store.table("delivered"), store.list(deletions))));
}

bool has_delivered_marks(sql::Transaction& tx, const Store& store, const Ids& deletions,
                         const std::string& target) {
  return !tx.query(
                Sql("SELECT 1 FROM {} WHERE deletion IN {} AND target = {} AND marks > 0 LIMIT 1",
                    store.table("delivered"), store.list(deletions), sql::Value::text(target)))
              .empty();
}

void close_deliveries(sql::Transaction& tx, const Store& store, const Deliveries& deliveries,
                      bool is_given_up) {
  if (deliveries.empty()) return;
  const Entities open = open_deletions_of(tx, store, deliveries);
  std::map<std::int64_t, Delivered> sums;
  std::set<std::int64_t> waiting;
  Ids ids;
  for (const Delivery& each : deliveries) {
    ids.push_back(each.id);
    if (each.deletion) count(sums[*each.deletion], each, is_given_up);
    if (each.deletion) waiting.insert(*each.deletion);
    for (auto [entry, end] = open.equal_range({each.entity_type, each.entity_id}); entry != end;
         ++entry) {
      const Tombstone& tombstone = entry->second;
      waiting.insert(tombstone.id);
      if (tombstone.id != each.deletion && each.step == DeliveryStep::purge)
        count(sums[tombstone.id], each, is_given_up);
    }
  }
  if (!waiting.empty()) {
    review_received(tx, store, {waiting.begin(), waiting.end()});
    add_delivered(tx, store, deliveries.front().target, std::move(sums));
  }
  tx.execute(Sql("DELETE FROM {} WHERE id IN {}", store.table("delivery"), store.list(ids)));
}

TargetState lock_target_state(sql::Transaction& tx, const Store& store, const std::string& target) {
  const Sql select("SELECT {} FROM {} WHERE target = {}{}", sql::name_list(target_state_columns),
                   store.table("route"), sql::Value::text(target), store.for_update("route"));
  sql::Rows row = tx.query(select);
  if (row.empty()) {
    Values name(1);
    store.insert(tx, "route", {"target"}, name << target,
                 store.state_dialect().on_conflict({"target"}, {}));
    row = tx.query(select);
  }
  TargetState state;
  Fields(row, 0) >> state.target >> state.holder >> state.held_until >> state.failures >>
      state.tried_at >> state.next_try >> state.error;
  return state;
}

void save_target_state(sql::Transaction& tx, const Store& store, const TargetState& state) {
  Values values(target_state_columns.size());
  values << state.target << state.holder << state.held_until << state.failures << state.tried_at
         << state.next_try << state.error;
  store.insert(tx, "route", target_state_columns, values,
               store.state_dialect().on_conflict(
                   {"target"}, {target_state_columns.begin() + 1, target_state_columns.end()}));
}

}  // namespace sexton::store
