#include "store/sources.h"

#include <nlohmann/json.hpp>

#include "store/schema.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

const Names source_columns{"topic", "rules", "positions", "unread", "alert", "counts"};
const Names last_change_columns{"entity",     "state",   "changed_ms",   "log_position",
                                "emitted_ms", "digests", "has_returned", "deletion"};

// A list of [partition, next offset, last offset or -1, digest].
std::string positions_text(const Positions& positions) {
  nlohmann::json all = nlohmann::json::array();
  for (const auto& [partition, position] : positions)
    all.push_back({partition.number, position.next, position.last.value_or(-1), position.digest});
  return all.dump();
}

Positions positions_in(const std::string& text, const std::string& topic) {
  Positions positions;
  for (const nlohmann::json& each : nlohmann::json::parse(text)) {
    Position& position = positions[{topic, each.at(0)}];
    position = {.next = each.at(1), .digest = each.at(3)};
    if (each.at(2) >= 0) position.last = each.at(2).get<std::int64_t>();
  }
  return positions;
}

// Inserts rows, or replaces those with the same first column.
void replace_rows(sql::Transaction& tx, const Store& store, const std::string& table,
                  const Names& columns, const Values& values) {
  store.insert(
      tx, table, columns, values,
      store.state_dialect().on_conflict({columns[0]}, Names(columns.begin() + 1, columns.end())));
}

}  // namespace

std::vector<sql::StateTable> source_tables() {
  using Type = sql::StateColumn::Type;
  return {{"sexton_source",
           {{"topic", Type::id, required},
            {"rules", Type::name},
            {"positions", Type::text, required},
            {"unread", Type::integer, required},
            {"alert", Type::text},
            {"counts", Type::text, required}},
           {"topic"}},
          {"sexton_source_change",
           {{"entity", Type::name, required},
            {"state", Type::integer, required},
            {"changed_ms", Type::integer},
            {"log_position", Type::name},
            {"emitted_ms", Type::integer},
            {"digests", Type::text},
            {"has_returned", Type::integer, required},
            {"deletion", Type::integer, required}},
           {"entity"}}};
}

std::map<std::string, SourceState> read_sources(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(
      sql::Sql("SELECT {} FROM {}", sql::name_list(source_columns), store.table("source")));
  std::map<std::string, SourceState> states;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string topic;
    std::string positions;
    std::string counts;
    SourceState state;
    Fields(rows, row) >> topic >> state.rules >> positions >> state.unread >> state.alert >> counts;
    state.positions = positions_in(positions, topic);
    nlohmann::json::parse(counts).get_to(state.counts);
    states.emplace(std::move(topic), std::move(state));
  }
  return states;
}

void save_source(sql::Transaction& tx, const Store& store, const std::string& topic,
                 const SourceState& state) {
  Values values(source_columns.size());
  values << topic << state.rules << positions_text(state.positions) << state.unread << state.alert
         << nlohmann::json(state.counts).dump();
  replace_rows(tx, store, "source", source_columns, values);
}

// A topic that has not been read by the present rules is read from its start.
void rewind_sources(sql::Transaction& tx, const Store& store) {
  tx.execute(sql::Sql("UPDATE {} SET rules = NULL, positions = '[]', alert = NULL",
                      store.table("source")));
}

LastChanges read_last_changes(sql::Transaction& tx, const Store& store, const Names& digests) {
  LastChanges changes;
  in_parts(digests, list_size, [&](auto part) {
    const sql::Rows rows = tx.query(sql::Sql("SELECT {} FROM {} WHERE entity IN {}",
                                             sql::name_list(last_change_columns),
                                             store.table("source_change"), store.list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string entity;
      std::string lines;
      std::int64_t has_returned = 0;
      LastChange change;
      Fields(rows, row) >> entity >> change.state >> change.changed_at >> change.log_position >>
          change.emitted_at >> lines >> has_returned >> change.deletion;
      change.digests = names_in(lines);
      change.has_returned = has_returned != 0;
      changes.emplace(std::move(entity), std::move(change));
    }
  });
  return changes;
}

void save_last_changes(sql::Transaction& tx, const Store& store, const LastChanges& changes) {
  Values values(last_change_columns.size());
  for (const auto& [entity, change] : changes) {
    values << entity << change.state << change.changed_at << change.log_position
           << change.emitted_at << lines_of(change.digests)
           << std::int64_t{change.has_returned ? 1 : 0} << change.deletion;
  }
  replace_rows(tx, store, "source_change", last_change_columns, values);
}

}  // namespace sexton::store
