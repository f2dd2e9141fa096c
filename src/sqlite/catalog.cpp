#include "sqlite/catalog.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>

#include "sql/trigger_names.h"
#include "sqlite/definitions.h"
#include "sqlite/types.h"

namespace sexton::sql::sqlite {
namespace {

std::string text_at(const Rows& rows, std::size_t row, std::size_t column) {
  return std::string(rows.at(row, column).bytes);
}

bool flag_at(const Rows& rows, std::size_t row, std::size_t column) {
  return rows.at(row, column).integer() != 0;
}

// SQLite matches names without regard to ASCII case.
std::string folded(const std::string& name) {
  return absl::AsciiStrToLower(name);
}

const Column* find_column(const Table& table, const std::string& name) {
  const auto found = std::ranges::find_if(
      table.columns, [&](const Column& each) { return folded(each.name) == folded(name); });
  return found == table.columns.end() ? nullptr : &*found;
}

std::string collation_named(const std::string& name) {
  const std::string upper = absl::AsciiStrToUpper(name);
  return upper == "BINARY" ? "" : upper;
}

// SQLite has no such types, but a declaration says what the application keeps there.
bool names_container(const std::string& type) {
  return type.starts_with("json") || type.ends_with("array") || type.ends_with("[]");
}

KeyAction action_named(std::string_view name) {
  if (name == "CASCADE") return KeyAction::cascade;
  if (name == "SET NULL") return KeyAction::set_null;
  return name == "SET DEFAULT" ? KeyAction::set_default : KeyAction::restrict;
}

void give_rowid(Table& table) {
  for (const Pattern alias : {Pattern("rowid"), Pattern("_rowid_"), Pattern("oid")}) {
    if (find_column(table, std::string(alias.text)) != nullptr) continue;
    table.address = {.kind = Address::Kind::stable,
                     .column = {.name = std::string(alias.text),
                                .type = "INTEGER",
                                .type_class = TypeClass::integer,
                                .nullable = false,
                                .auto_assigned = true,
                                .expression = Sql(alias)}};
    return;
  }
}

// A primary key with no index of its own is another name for the rowid.
void mark_rowid_alias(Table& table) {
  Column& alias = *std::ranges::find(table.columns, table.primary_key.front(), &Column::name);
  alias.nullable = false;
  alias.auto_assigned = true;
  table.indexes.push_back({.name = "PRIMARY KEY", .columns = table.primary_key, .unique = true});
}

class CatalogReader {
 public:
  explicit CatalogReader(Database& db) : db_(db) {}

  Catalog read() && {
    read_index_definitions();
    read_tables();
    for (Table& table : catalog_.tables) read_foreign_keys(table);
    read_triggers();
    return std::move(catalog_);
  }

 private:
  void read_index_definitions() {
    const Rows rows = db_.query(Sql("SELECT name, sql FROM sqlite_schema WHERE type = 'index'"));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      index_definitions_[text_at(rows, i, 0)] = text_at(rows, i, 1);
    }
  }

  void read_tables() {
    const Rows rows = db_.query(
        Sql("SELECT name, type, wr, strict,"
            " (SELECT sql FROM sqlite_schema s WHERE s.name = t.name AND s.type = 'table')"
            " FROM pragma_table_list t"
            " WHERE schema = 'main' AND name NOT GLOB 'sqlite_*' ORDER BY name"));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string name = text_at(rows, i, 0);
      const std::string kind = text_at(rows, i, 1);
      Table& table = catalog_.tables.emplace_back(
          Table{.schema = "main", .name = name, .label = name, .is_view = kind == "view"});
      by_name_[folded(name)] = &table;
      // The columns of the other kinds may need a module or a function that only their owner has.
      if (kind == "virtual") table.unsupported = "it is a virtual table";
      if (kind == "shadow") table.unsupported = "it holds the data of a virtual table";
      if (kind != "table") continue;
      read_columns(table, flag_at(rows, i, 3));
      if (!flag_at(rows, i, 2)) give_rowid(table);
      read_indexes(table);
      table.reuses_ids = std::ranges::any_of(table.columns, &Column::auto_assigned) &&
                         !has_autoincrement(rows.at(i, 4).bytes);
      if (table.address.kind == Address::Kind::none && table.key().empty()) {
        table.unsupported = "neither a key nor a rowid tells its rows apart";
      }
    }
  }

  void read_columns(Table& table, bool strict) {
    const Rows rows = db_.query(
        Sql("SELECT name, type, [notnull], dflt_value, pk, hidden FROM pragma_table_xinfo({})",
            Value::text(table.name)));
    std::map<std::int64_t, std::string> key;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Column column{.name = text_at(rows, i, 0), .type = text_at(rows, i, 1)};
      if (strict && folded(column.type) == "any") column.type.clear();
      column.type_class = class_of(column.type);
      column.is_container = names_container(folded(column.type));
      column.collation = collation_named(db_.collation(table.name, column.name));
      column.nullable = !flag_at(rows, i, 2);
      if (!rows.at(i, 3).is_null()) column.default_value = Fragment{text_at(rows, i, 3)};
      if (flag_at(rows, i, 4)) key[rows.at(i, 4).integer()] = column.name;
      column.generated = flag_at(rows, i, 5);
      table.columns.push_back(std::move(column));
    }
    for (const auto& [place, name] : key) table.primary_key.push_back(name);
    declared_keys_[&table] = table.primary_key;
  }

  void read_indexes(Table& table) {
    const Rows rows = db_.query(
        Sql("SELECT name, [unique], partial, origin FROM pragma_index_list({}) ORDER BY name",
            Value::text(table.name)));
    bool key_has_index = false;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool partial = flag_at(rows, i, 2);
      Index index{.name = text_at(rows, i, 0), .unique = flag_at(rows, i, 1) && !partial};
      const bool distinguishes = read_index_columns(table, index);
      index.partial = partial && !omits_only_nulls(index_definitions_[index.name], index.columns);
      if (text_at(rows, i, 3) == "pk") {
        key_has_index = true;
        if (!distinguishes) table.primary_key.clear();
      }
      if (index.columns.empty() && partial) continue;
      (index.columns.empty() ? table.inner_indexes : table.indexes).push_back(std::move(index));
    }
    if (!key_has_index && !table.primary_key.empty()) mark_rowid_alias(table);
  }

  // Returns whether values that differ in the index also differ under the columns' own collations.
  bool read_index_columns(const Table& table, Index& index) {
    const Rows rows = db_.query(
        Sql("SELECT name, coll FROM pragma_index_xinfo({}) WHERE key", Value::text(index.name)));
    bool plain = true;
    bool distinguishes = true;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Column* column = rows.at(i, 0).is_null() ? nullptr : table.column(rows.at(i, 0).bytes);
      const bool same =
          column != nullptr && column->collation == collation_named(text_at(rows, i, 1));
      plain = plain && same;
      distinguishes = distinguishes && (same || (column != nullptr && column->collation.empty()));
      if (plain) index.columns.push_back(column->name);
    }
    index.unique = index.unique && plain;
    return distinguishes;
  }

  void read_foreign_keys(Table& table) {
    if (table.columns.empty()) return;
    const Rows rows = db_.query(
        Sql("SELECT seq, [table], [from], [to], on_delete FROM pragma_foreign_key_list({})"
            " ORDER BY id DESC, seq",
            Value::text(table.name)));
    for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
      while (end < rows.size() && flag_at(rows, end, 0)) ++end;
      if (auto key = foreign_key(table, rows.slice(first, end - first))) {
        table.foreign_keys.push_back(std::move(*key));
      }
    }
  }

  // Nothing if it refers to a table or column that does not exist, which SQLite lets one declare.
  std::optional<ForeignKey> foreign_key(const Table& table, const Rows& pairs) {
    const auto parent = by_name_.find(folded(text_at(pairs, 0, 1)));
    if (parent == by_name_.end()) return std::nullopt;
    ForeignKey key{
        .name = table.name, .to = parent->second, .on_delete = action_named(pairs.at(0, 4).bytes)};
    if (pairs.at(0, 3).is_null()) key.to_columns = declared_keys_[key.to];
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      key.columns.push_back(text_at(pairs, i, 2));
      key.name += "_" + key.columns.back();
      if (pairs.at(i, 3).is_null()) continue;
      if (const Column* to = find_column(*key.to, text_at(pairs, i, 3))) {
        key.to_columns.push_back(to->name);
      }
    }
    key.name += "_fkey";
    if (key.to_columns.size() != key.columns.size()) return std::nullopt;
    return key;
  }

  void read_triggers() {
    const Rows rows =
        db_.query(Sql("SELECT tbl_name, sql, name FROM sqlite_schema WHERE type = 'trigger'"));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto table = by_name_.find(folded(text_at(rows, i, 0)));
      if (table == by_name_.end() || is_own_trigger(rows.at(i, 2).bytes)) continue;
      const TriggerEvent event = trigger_event(rows.at(i, 1).bytes);
      if (event == TriggerEvent::remove) table->second->delete_triggers = true;
      if (event == TriggerEvent::update) table->second->update_triggers = true;
    }
  }

  Database& db_;
  Catalog catalog_;
  std::map<std::string, Table*> by_name_;
  std::map<std::string, std::string> index_definitions_;
  std::map<const Table*, std::vector<std::string>> declared_keys_;
};

}  // namespace

Catalog read_catalog(Database& db) {
  return CatalogReader(db).read();
}

}  // namespace sexton::sql::sqlite
