#include "postgres/catalog.h"

#include <algorithm>
#include <map>

#include "postgres/catalog_queries.h"

namespace sexton::sql::postgres {
namespace {

// One row of a query's result.
struct Row {
  const Rows* rows;
  std::size_t number;

  Cell operator[](std::size_t column) const { return rows->at(number, column); }
  std::string text(std::size_t column) const { return std::string((*this)[column].bytes); }
  bool flag(std::size_t column) const { return (*this)[column].bytes == "t"; }
};

using Group = std::vector<Row>;

TypeClass class_of(std::string_view built_in) {
  static const std::map<std::string_view, TypeClass> classes = {
      {"int2", TypeClass::integer},       {"int4", TypeClass::integer},
      {"int8", TypeClass::integer},       {"numeric", TypeClass::decimal},
      {"float4", TypeClass::real},        {"float8", TypeClass::real},
      {"bool", TypeClass::boolean},       {"text", TypeClass::text},
      {"varchar", TypeClass::text},       {"bpchar", TypeClass::text},
      {"bytea", TypeClass::binary},       {"uuid", TypeClass::uuid},
      {"date", TypeClass::date},          {"timestamp", TypeClass::civil_time},
      {"timestamptz", TypeClass::instant}};
  const auto found = classes.find(built_in);
  return found == classes.end() ? TypeClass::other : found->second;
}

KeyAction action_of(std::string_view code) {
  if (code == "c") return KeyAction::cascade;
  if (code == "n") return KeyAction::set_null;
  return code == "d" ? KeyAction::set_default : KeyAction::restrict;
}

Column system_column(Pattern name, const std::string& type) {
  return {.name = std::string(name.text), .type = type, .nullable = false, .expression = Sql(name)};
}

Table table_of(Row row) {
  const std::string kind = row.text(5);
  Table table{.schema = row.text(1),
              .name = row.text(2),
              .label = row.flag(3) ? row.text(2) : row.text(1) + "." + row.text(2),
              .on_search_path = row.flag(4),
              .is_view = kind == "v" || kind == "m",
              .partitioned = kind == "p",
              .member_id = row.text(0),
              .delete_triggers = row.flag(8),
              .update_triggers = row.flag(9),
              .hides_rows = row.flag(7),
              .estimated_rows = row[6].integer()};
  if (kind == "f") table.unsupported = table.label + " is a foreign table";
  if (!table.is_view) table.address = {Address::Kind::physical, system_column("ctid", "tid")};
  if (table.partitioned) table.member_column = system_column("tableoid", "oid");
  return table;
}

void add_column(Table& table, const Group& group) {
  const Row row = group.front();
  Column column{.name = row.text(1),
                .type = row.text(2),
                .type_class = class_of(row[3].bytes),
                .collation = row.text(4),
                .nullable = !row.flag(5),
                .generated = row.flag(6),
                .auto_assigned = row.flag(7) || row[8].bytes.starts_with("nextval("),
                .is_container = row.flag(10)};
  if (!row[8].is_null()) column.default_value = Fragment{row.text(8)};
  if (!row[9].is_null()) column.virtual_value = Fragment{row.text(9)};
  table.columns.push_back(std::move(column));
}

// The queries see different moments, so a later one can name a column that was just added.
bool has_columns(const Table& table, const std::vector<std::string>& names) {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return table.column(name) != nullptr; });
}

void add_index(Table& table, const Group& group) {
  const Row first = group.front();
  Index index{.name = first.text(1), .ordered = true, .partial = first.flag(4)};
  for (const Row row : group) {
    if (row[5].is_null()) break;
    index.columns.push_back(row.text(5));
    index.ordered = index.ordered && row.flag(6);
  }
  if (index.columns.empty() || !has_columns(table, index.columns)) return;
  index.unique = first.flag(3) && index.columns.size() == group.size();
  if (first.flag(2) && index.unique) table.primary_key = index.columns;
  table.indexes.push_back(std::move(index));
}

void add_inner_index(Table& table, const Group& group) {
  const Row row = group.front();
  Index& index = table.inner_indexes.emplace_back(Index{.name = row.text(1)});
  if (!row[2].is_null()) index.columns.push_back(row.text(2));
}

class CatalogReader {
 public:
  explicit CatalogReader(Session& session) : session_(session) {}

  Catalog read() && {
    const Rows tables = session_.query(tables_query());
    for (std::size_t i = 0; i < tables.size(); ++i) {
      Table& table = catalog_.tables.emplace_back(table_of({&tables, i}));
      by_id_[table.member_id] = &table;
    }
    for_each_group(columns_query(), add_column);
    for_each_group(indexes_query(), add_index);
    for_each_group(inner_indexes_query(), add_inner_index);
    for_each_group(foreign_keys_query(session_.version()),
                   [&](Table& table, const Group& group) { add_foreign_key(table, group); });
    for_each_group(parents_query(),
                   [&](Table& table, const Group& group) { add_parent(table, group); });
    for (const Table& table : catalog_.tables) update_ancestors(table);
    return std::move(catalog_);
  }

 private:
  Table* find(std::string_view id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  // A group is the neighbouring rows that agree in their first two columns.
  template <typename Visitor>
  void for_each_group(const Sql& query, Visitor visit) {
    const Rows rows = session_.query(query);
    Group group;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      group.push_back({&rows, i});
      const std::size_t next = i + 1;
      if (next < rows.size() && rows.at(next, 0) == rows.at(i, 0) &&
          rows.at(next, 1) == rows.at(i, 1))
        continue;
      if (Table* table = find(rows.at(i, 0).bytes)) visit(*table, group);
      group.clear();
    }
  }

  void add_foreign_key(Table& table, const Group& group) const {
    const Row first = group.front();
    ForeignKey key{.name = first.text(1),
                   .to = find(first[2].bytes),
                   .on_delete = action_of(first[3].bytes),
                   .has_period = first.flag(7),
                   .is_deferred = first.flag(8)};
    for (const Row row : group) {
      key.columns.push_back(row.text(4));
      key.to_columns.push_back(row.text(5));
      if (row.flag(6)) key.set_columns.push_back(row.text(4));
    }
    if (key.to == nullptr || !has_columns(table, key.columns) ||
        !has_columns(*key.to, key.to_columns)) {
      throw Failure(Cause::contended, "the schema changed while it was being read", "try again");
    }
    table.foreign_keys.push_back(std::move(key));
  }

  void add_parent(Table& table, const Group& group) const {
    Table* parent = find(group.front()[1].bytes);
    if (parent == nullptr) return;
    if (table.parent != nullptr) {
      table.unsupported = parent->unsupported = table.label + " inherits from more than one table";
      return;
    }
    table.parent = parent;
    parent->children.push_back(&table);
    table.member_column = parent->member_column = system_column("tableoid", "oid");
  }

  // A statement on a parent reaches its members' rows, and fires their triggers.
  void update_ancestors(const Table& member) const {
    for (const Table* above = member.parent; above != nullptr; above = above->parent) {
      Table& ancestor = *find(above->member_id);
      ancestor.delete_triggers = ancestor.delete_triggers || member.delete_triggers;
      ancestor.update_triggers = ancestor.update_triggers || member.update_triggers;
      if (!ancestor.unsupported) ancestor.unsupported = member.unsupported;
    }
  }

  Session& session_;
  Catalog catalog_;
  std::map<std::string, Table*, std::less<>> by_id_;
};

}  // namespace

Catalog read_catalog(Session& session) {
  return CatalogReader(session).read();
}

}  // namespace sexton::sql::postgres
