#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/sql.h"

namespace sexton::sql {

// Columns of one class compare natively. Across classes, only canonical text matches.
enum class TypeClass {
  integer,
  decimal,  // NUMERIC, DECIMAL
  real,
  boolean,
  text,
  binary,
  uuid,
  date,
  civil_time,  // a timestamp without a zone
  instant,     // a timestamp that the engine keeps in UTC
  dynamic,     // the declaration does not settle what the values are: SQLite's DATETIME, or no type
  id,          // another service's ID, which matches nothing but its own text
  other,       // ENUM, BIT, JSON, arrays: natively comparable only with the same type
};

struct Embedding;

// A column of a table, as the catalog describes it.
struct Column {
  std::string name;
  std::string type;  // as the engine spells it; for a domain, its base type
  TypeClass type_class = TypeClass::other;
  std::string collation;  // empty where it cannot change what is equal
  bool nullable = true;
  bool generated = false;          // computed, so it cannot be written
  bool auto_assigned = false;      // the engine hands out its values: identity, serial, rowid
  bool touched_on_update = false;  // MySQL's ON UPDATE CURRENT_TIMESTAMP
  bool cascades_unseen = false;    // MySQL's ON UPDATE CASCADE can change it, and fires no trigger
  bool is_container = false;       // an array, JSON, a set or a range: one value holds many
  std::optional<Fragment> default_value;
  std::optional<Fragment> virtual_value;  // how to compute it, where a trigger cannot read it
  std::optional<Sql>
      expression;  // set for a column of an address, which the table does not declare

  // Set if this stands for the IDs inside the values of the table's column of the same name.
  std::shared_ptr<const Embedding> embedding;
};

using Columns = std::vector<const Column*>;

// An index that the planner can use: it is valid and visible, and starts with a plain column.
struct Index {
  std::string name;
  std::vector<std::string> columns;  // the leading plain key columns, up to the first expression
  bool unique = false;   // `columns` alone are unique, in every row, under their own collations
  bool ordered = true;   // serves ranges and ORDER BY
  bool partial = false;  // a predicate other than "a key column IS NOT NULL"
};

struct Table;

enum class KeyAction { restrict, cascade, set_null, set_default };  // NO ACTION is `restrict`

// A foreign key is listed once, on the table that declares it, and not again for each partition.
struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  const Table* to = nullptr;
  std::vector<std::string> to_columns;
  KeyAction on_delete = KeyAction::restrict;
  std::vector<std::string> set_columns;  // what SET NULL or SET DEFAULT changes; empty means all
  bool has_period = false;   // its last columns are ranges of time, which match where they overlap
  bool is_deferred = false;  // checked at the commit, unless a transaction says otherwise
};

// Whether a DELETE may run without the engine's checks of the foreign keys that refer to its table.
enum class KeyChecks {
  required,
  needs_grant,  // it could, after Dialect::grant_to_skip_key_checks
  skipped,
};

// The engine's own way to tell one row from another.
struct Address {
  enum class Kind {
    none,      // the table is stored by its primary key
    stable,    // SQLite's rowid: unique, ordered, and unchanged by an UPDATE of other columns
    physical,  // PostgreSQL's ctid: unique within one member, and changed by any UPDATE
    content,   // a digest of the whole row: identical rows share it
  };
  Kind kind = Kind::none;
  Column column;
};

// A table or view, as the catalog describes it.
struct Table {
  std::string schema;
  std::string name;
  std::string label;  // for people and JSON: unquoted, with the schema unless it is the default
  bool on_search_path = true;  // its bare name means this table
  bool is_view = false;        // or anything else that is listed but is not a table
  bool is_remote = false;      // stands for another service's entity: no statement may name it
  std::vector<Column> columns;
  std::vector<std::string> primary_key;
  std::vector<Index> indexes;        // the primary key's too
  std::vector<Index> inner_indexes;  // on expressions, or on the elements of a column of arrays
  std::vector<ForeignKey> foreign_keys;
  Address address;

  // A family is a parent table with its partitions or inheriting tables. Each is a member of it.
  const Table* parent = nullptr;
  std::vector<const Table*> children;
  bool partitioned = false;             // its keys hold across all members, unlike inheritance
  std::optional<Column> member_column;  // in a family: which member holds the row
  std::string member_id;                // this table's value in that column

  bool transactional = true;
  bool reuses_ids = false;       // the engine hands the highest key out again once its row has gone
  bool delete_triggers = false;  // or rules; enabled, and not Sexton's own
  bool update_triggers = false;
  bool hidden_referrers = false;  // tables that this role cannot see may have foreign keys to it
  bool hides_rows = false;        // row security applies to this role

  // Not `required` only if the catalog lists every foreign key to this member, Sexton matches the
  // same rows as each of them, and a new reference to a locked row has to wait for that lock.
  KeyChecks key_checks = KeyChecks::required;

  // Its ON DELETE CASCADE keys are in force, and Dialect::rows_deleted counts what they delete.
  bool counts_cascades = false;

  std::optional<std::string> unsupported;  // why Sexton cannot delete from it safely
  std::int64_t estimated_rows = -1;        // of this member alone; -1 if unknown

  // Returns the column with exactly this name, or null.
  const Column* column(std::string_view column_name) const;

  // The named columns, which must exist.
  Columns columns_named(const std::vector<std::string>& names) const;

  // The topmost parent, or the table itself.
  const Table& family() const;

  // Returns the table itself and all its descendants.
  std::vector<const Table*> members() const;

  // Whether `other` is this table or one of its descendants.
  bool includes(const Table& other) const;

  // The primary key, else the shortest unique index; either only if no column of it can be NULL.
  // Empty if there is none.
  Columns key() const;

  // Like `key`, but falls back to a primary key that allows NULL, as SQLite's do. Such a key
  // identifies only the rows that have no NULL in it.
  Columns declared_key() const;
};

// Every table that the connection can see, except those in system schemas. Pointers to the tables
// stay valid for as long as the catalog lives.
struct Catalog {
  std::deque<Table> tables;
  std::deque<Table> remote;  // see graph::add_remote_tables
  std::string stamp;         // Inspector::schema_stamp, from before the tables were read

  // The schemas that each installation of Sexton governs, where known, by the installation's
  // schema.
  std::map<std::string, std::vector<std::string>> governed;
};

// A table as a statement reads it. With `only`, the tables that inherit from it are left out.
struct Relation {
  const Table* table = nullptr;
  bool only = false;

  bool operator==(const Relation&) const = default;
};

std::vector<std::string> names_of(const Columns& columns);

}  // namespace sexton::sql
