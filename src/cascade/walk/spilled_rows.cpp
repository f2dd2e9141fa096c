#include "cascade/walk/spilled_rows.h"

#include <set>

#include "sql/connect.h"

namespace sexton::cascade {
namespace {

using sql::Sql;

const store::Names columns{"kind", "name", "owner",  "family", "node",
                           "via",  "data", "parent", "way"};

// The column `way` holds the step that led to a row, or this for every row to delete.
constexpr std::int64_t any_way = -2;

}  // namespace

SpilledRowSet::SpilledRowSet()
    : db_(sql::open_scratch()), tx_(*db_), store_(db_->dialect(), "main") {
  tx_.execute(
      Sql("CREATE TABLE sexton_note (number INTEGER PRIMARY KEY, {},"
          " UNIQUE (name, way, owner) ON CONFLICT IGNORE)",
          sql::name_list(columns)));
}

void SpilledRowSet::add(const RowList& spilled) {
  store::Values values(columns.size());
  for (const Row& found_row : spilled) {
    const std::int64_t way = found_row.kind <= Kind::shared ? any_way : found_row.via;
    values << std::int64_t(found_row.kind) << store::bytes(found_row.name) << found_row.owner
           << found_row.family << found_row.node << found_row.via << store::bytes(found_row.values)
           << store::bytes(found_row.parent) << way;
  }
  store_.insert(tx_, "note", columns, values);
}

SpilledRowSet::RowList SpilledRowSet::read(const Sql& condition, std::int64_t number,
                                           std::int64_t limit, bool backwards) {
  const sql::Rows rows = tx_.query(Sql(
      "SELECT number, {} FROM sexton_note WHERE {} AND number {} {} ORDER BY number {} LIMIT {}",
      sql::name_list(columns), condition, backwards ? Sql("<") : Sql(">"), Sql::number(number),
      backwards ? Sql("DESC") : Sql(), Sql::number(limit)));
  RowList spilled(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Row& found_row = spilled[row];
    std::int64_t kind = 0;
    store::Fields(rows, row) >> found_row.number >> kind >> found_row.name >> found_row.owner >>
        found_row.family >> found_row.node >> found_row.via >> found_row.values >> found_row.parent;
    found_row.kind = Kind(kind);
  }
  return spilled;
}

std::vector<bool> SpilledRowSet::are_to_delete(const std::vector<std::string>& names) {
  std::set<std::string> to_delete;
  store::in_parts(names, store::list_size, [&](auto part) {
    std::vector<Sql> list;
    for (const std::string& name : part) list.emplace_back(sql::Value::blob(name));
    const sql::Rows rows =
        tx_.query(Sql("SELECT name FROM sexton_note WHERE name IN ({}) AND way = {}",
                      sql::join(list), Sql::number(any_way)));
    for (std::size_t row = 0; row < rows.size(); ++row) to_delete.emplace(rows.at(row, 0).bytes);
  });
  std::vector<bool> answers;
  for (const std::string& name : names) answers.push_back(to_delete.contains(name));
  return answers;
}

Sql SpilledRowSet::survives() {
  return Sql(
      "NOT EXISTS (SELECT 1 FROM sexton_note o WHERE o.name = sexton_note.name AND o.way = {})",
      Sql::number(any_way));
}

Sql SpilledRowSet::is_of(Kind kind) {
  return Sql("kind = {}", Sql::number(int(kind)));
}

Sql SpilledRowSet::is_first_visit() {
  return Sql(
      "NOT EXISTS (SELECT 1 FROM sexton_note o"
      " WHERE o.name = sexton_note.name AND o.way = {} AND o.number < sexton_note.number)",
      Sql::number(any_way));
}

}  // namespace sexton::cascade
