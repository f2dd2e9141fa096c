#include "mysql/catalog.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/spelling.h"
#include "mysql/embedding_dialect.h"
#include "mysql/grants.h"
#include "mysql/literals.h"
#include "sql/dialect.h"
#include "sql/trigger_names.h"

namespace sexton::sql::mysql {
namespace {

// One row of a query whose first two columns are a table's schema and name.
struct Entry {
  Table& table;
  const Rows& rows;
  std::size_t row;

  Cell cell(std::size_t field) const { return rows.at(row, field + 2); }
  std::string text(std::size_t field) const { return std::string(cell(field).bytes); }
  bool flag(std::size_t field) const { return cell(field).bytes == "1"; }
};

Sql in_user_schema(Pattern column) {
  return Sql("{} NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')", Sql(column));
}

TypeClass classify(std::string_view type) {
  static const std::map<std::string_view, TypeClass> exact{{"decimal", TypeClass::decimal},
                                                           {"float", TypeClass::real},
                                                           {"double", TypeClass::real},
                                                           {"date", TypeClass::date},
                                                           {"datetime", TypeClass::civil_time},
                                                           {"timestamp", TypeClass::instant},
                                                           {"uuid", TypeClass::uuid}};
  if (const auto found = exact.find(type); found != exact.end()) return found->second;
  if (type.ends_with("int") && !type.ends_with("point")) return TypeClass::integer;
  if (type.ends_with("char") || type.ends_with("text")) return TypeClass::text;
  if (type.ends_with("binary") || type.ends_with("blob")) return TypeClass::binary;
  return TypeClass::other;
}

void add_column(const Entry& entry) {
  const std::string extra = entry.text(5);
  const auto has_extra = [&](std::string_view word) {
    return extra.find(word) != std::string::npos;
  };
  Column column{.name = entry.text(0),
                .type = entry.text(1),
                .collation = entry.text(2) == "binary" ? "" : entry.text(2),
                .nullable = entry.flag(3),
                .generated = has_extra(" GENERATED"),
                .auto_assigned = has_extra("auto_increment"),
                .touched_on_update = has_extra("on update")};
  if (column.generated && column.name.starts_with(indexed_id_prefix)) return;
  column.type_class = classify(base_type(column));
  column.is_container = base_type(column) == "json" || base_type(column) == "set";
  if (entry.flag(4)) {
    column.default_value = Fragment{render(Sql("DEFAULT({})", Identifier{column.name}))};
  }
  entry.table.columns.push_back(std::move(column));
}

// Returns whether the entry is the first part of an index, and is an expression or an embedded ID.
bool add_inner_index(const Entry& entry) {
  const bool is_id = entry.text(1).starts_with(indexed_id_prefix);
  if (entry.cell(2).integer() != 1 || (!is_id && !entry.cell(1).is_null())) return false;
  Index& index = entry.table.inner_indexes.emplace_back(Index{.name = entry.text(0)});
  if (is_id) index.columns.push_back(entry.text(1));
  return true;
}

// Each value is hashed by itself first, since CONCAT gives NULL past max_allowed_packet.
Address content_address(const Table& table) {
  std::vector<Sql> values;
  for (const Column& each : table.columns) {
    if (each.generated) continue;
    values.push_back(Sql("IFNULL(SHA2(CAST({} AS BINARY), 256), '-')", read_exactly(each)));
  }
  const Sql digest = Sql::abridged("SHA2(...)", Sql("UNHEX(SHA2(CONCAT({}), 256))", join(values)));
  return {.kind = Address::Kind::content,
          .column = {.name = "sexton_digest",
                     .type = "binary(32)",
                     .type_class = TypeClass::binary,
                     .nullable = false,
                     .expression = digest}};
}

KeyAction action_in(std::string_view words) {
  if (words.find("ON DELETE CASCADE") != std::string_view::npos) return KeyAction::cascade;
  if (words.find("ON DELETE SET NULL") != std::string_view::npos) return KeyAction::set_null;
  return KeyAction::restrict;  // InnoDB treats SET DEFAULT so too
}

// What follows the columns on the key's line in SHOW CREATE TABLE.
std::string declared_actions(std::string_view definition, const ForeignKey& key) {
  std::string start = "\n  CONSTRAINT ";
  append_quoted(key.name, '"', start);
  const std::size_t at = definition.find(start + " FOREIGN KEY ");
  if (at == std::string_view::npos) return {};
  const std::string_view line = definition.substr(at, definition.find('\n', at + 1) - at);
  return std::string(line.substr(line.rfind(')') + 1));
}

void set_actions(Table& table, ForeignKey& key, std::string_view words) {
  key.on_delete = action_in(words);
  if (words.find("ON UPDATE CASCADE") == std::string_view::npos) return;
  for (Column& column : table.columns)
    column.cascades_unseen |= std::ranges::count(key.columns, column.name) > 0;
}

// Names of columns ignore case, and a foreign key may keep the spelling it was declared with.
bool respell(const Table& table, std::vector<std::string>& names) {
  for (std::string& name : names) {
    const auto found = std::ranges::find_if(table.columns, [&](const Column& column) {
      return equal_ignoring_case(column.name, name);
    });
    if (found == table.columns.end()) return false;
    name = found->name;
  }
  return true;
}

class Reader {
 public:
  explicit Reader(Session& session) : session_(session) {}

  Catalog read() {
    read_tables();
    read_columns();
    if (session_.maker() == Maker::mariadb) read_json_checks();
    read_indexes();
    read_foreign_keys();
    read_key_actions();
    read_triggers();
    allow_for_grants();
    for (Table& table : catalog_.tables) {
      if (!table.is_view && table.key().empty()) table.address = content_address(table);
    }
    return std::move(catalog_);
  }

 private:
  Table* find(std::string_view schema, std::string_view name) {
    const auto found = tables_.find({std::string(schema), std::string(name)});
    return found == tables_.end() ? nullptr : found->second;
  }

  void for_each(const Sql& query, const std::function<void(const Entry&)>& visit) {
    const Rows rows = session_.query(query);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Table* table = find(rows.at(row, 0).bytes, rows.at(row, 1).bytes);
      if (table != nullptr) visit({*table, rows, row});
    }
  }

  void read_tables() {
    const Rows rows = session_.query(
        Sql("SELECT table_schema, table_name, table_type, IFNULL(table_rows, -1), DATABASE(),"
            " engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'YES')"
            " FROM information_schema.tables WHERE {} ORDER BY 1, 2",
            in_user_schema("table_schema")));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Table& table = catalog_.tables.emplace_back();
      table.schema = rows.at(row, 0).bytes;
      table.name = rows.at(row, 1).bytes;
      table.on_search_path = table.schema == rows.at(row, 4).bytes;
      table.label = table.on_search_path ? table.name : table.schema + '.' + table.name;
      const std::string_view type = rows.at(row, 2).bytes;
      if (type == "SYSTEM VERSIONED") {
        table.unsupported = "it is system-versioned, so its history would keep every deleted row";
      }
      table.is_view = type != "BASE TABLE" && !table.unsupported;
      table.estimated_rows = rows.at(row, 3).integer();
      table.transactional = rows.at(row, 5).bytes == "1";
      tables_[{table.schema, table.name}] = &table;
    }
  }

  void read_columns() {
    for_each(Sql("SELECT table_schema, table_name, column_name, column_type, collation_name,"
                 " is_nullable = 'YES', column_default <> 'NULL', extra"
                 " FROM information_schema.columns WHERE {} ORDER BY ordinal_position",
                 in_user_schema("table_schema")),
             add_column);
  }

  // MariaDB's JSON is text with a check that is named after its column.
  void read_json_checks() {
    for_each(Sql("SELECT constraint_schema, table_name, constraint_name"
                 " FROM information_schema.check_constraints"
                 " WHERE {} AND LEFT(check_clause, 11) = 'json_valid('",
                 in_user_schema("constraint_schema")),
             [](const Entry& entry) {
               for (Column& each : entry.table.columns)
                 each.is_container |= each.name == entry.text(0);
             });
  }

  // MariaDB's long unique keys are listed as hashes, but no query can use them.
  void read_indexes() {
    std::map<std::pair<Table*, std::string>, Index> indexes;
    const Sql visible =
        session_.maker() == Maker::mariadb ? Sql("ignored = 'NO'") : Sql("is_visible = 'YES'");
    for_each(Sql("SELECT table_schema, table_name, index_name, column_name, seq_in_index,"
                 " non_unique = 0, sub_part IS NULL AND (collation = 'A' OR seq_in_index = 1)"
                 " FROM information_schema.statistics WHERE {} AND {}"
                 " AND index_type NOT IN ('FULLTEXT', 'SPATIAL', 'HASH', 'VECTOR')"
                 " ORDER BY seq_in_index",
                 in_user_schema("table_schema"), visible),
             [&](const Entry& entry) {
               if (add_inner_index(entry)) return;
               Index& index = indexes[{&entry.table, entry.text(0)}];
               const bool next = std::ssize(index.columns) + 1 == entry.cell(2).integer();
               const bool plain = next && entry.table.column(entry.text(1)) != nullptr;
               index.unique = plain && entry.flag(3);
               if (!plain) return;
               index.ordered = index.ordered && entry.flag(4);
               index.columns.push_back(entry.text(1));
             });
    for (auto& [owner, index] : indexes) {
      if (index.columns.empty()) continue;
      index.name = owner.second;
      if (index.name == "PRIMARY" && index.unique) owner.first->primary_key = index.columns;
      owner.first->indexes.push_back(std::move(index));
    }
  }

  void read_foreign_keys() {
    std::map<std::pair<Table*, std::string>, ForeignKey> keys;
    for_each(Sql("SELECT table_schema, table_name, constraint_name, column_name,"
                 " referenced_table_schema, referenced_table_name, referenced_column_name"
                 " FROM information_schema.key_column_usage"
                 " WHERE {} AND referenced_table_name IS NOT NULL ORDER BY ordinal_position",
                 in_user_schema("table_schema")),
             [&](const Entry& entry) {
               ForeignKey& key = keys[{&entry.table, entry.text(0)}];
               key.columns.push_back(entry.text(1));
               key.to = find(entry.text(2), entry.text(3));
               key.to_columns.push_back(entry.text(4));
             });
    for (auto& [owner, key] : keys) {
      if (key.to == nullptr) continue;
      key.name = owner.second;
      if (respell(*owner.first, key.columns) && respell(*key.to, key.to_columns)) {
        owner.first->foreign_keys.push_back(std::move(key));
      } else {
        find(key.to->schema, key.to->name)->hidden_referrers = true;
      }
    }
  }

  void read_key_actions() {
    std::map<std::pair<const Table*, std::string>, std::string> actions;
    for_each(Sql("SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule"
                 " FROM information_schema.referential_constraints WHERE {}",
                 in_user_schema("constraint_schema")),
             [&](const Entry& entry) {
               actions[{&entry.table, entry.text(0)}] =
                   "ON DELETE " + entry.text(1) + " ON UPDATE " + entry.text(2);
             });
    for (Table& table : catalog_.tables) {
      std::optional<std::string> definition;
      for (ForeignKey& key : table.foreign_keys) {
        const auto listed = actions.find({&table, key.name});
        if (listed == actions.end() && !definition) definition = definition_of(table);
        set_actions(table, key,
                    listed != actions.end() ? listed->second : declared_actions(*definition, key));
      }
    }
  }

  // Returns the table's CREATE statement, or nothing if the user may see only some of its columns.
  std::string definition_of(const Table& table) {
    try {
      return std::string(
          session_.query(Sql("SHOW CREATE TABLE {}", qualified(table))).at(0, 1).bytes);
    } catch (const Failure& failure) {
      if (failure.cause() != Cause::denied) throw;
      return {};
    }
  }

  void read_triggers() {
    for_each(Sql("SELECT event_object_schema, event_object_table,"
                 " event_manipulation LIKE '%DELETE%', event_manipulation LIKE '%UPDATE%'"
                 " FROM information_schema.triggers WHERE {} AND trigger_name NOT REGEXP {}",
                 in_user_schema("event_object_schema"), own_trigger_pattern()),
             [](const Entry& entry) {
               entry.table.delete_triggers |= entry.flag(0);
               entry.table.update_triggers |= entry.flag(1);
             });
  }

  // Assumes the worst about whatever this user's grants hide from the catalog.
  void allow_for_grants() {
    const Grants grants(session_.query(Sql("SHOW GRANTS")));
    for (Table& table : catalog_.tables) {
      if (!grants.on_table("TRIGGER", table)) table.delete_triggers = table.update_triggers = true;
      if (table.transactional && !grants.on_schema("SELECT", table.schema)) {
        table.hidden_referrers = true;
      }
    }
  }

  Session& session_;
  Catalog catalog_;
  std::map<std::pair<std::string, std::string>, Table*> tables_;
};

}  // namespace

Catalog read_catalog(Session& session) {
  return Reader(session).read();
}

}  // namespace sexton::sql::mysql
