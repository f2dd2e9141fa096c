#pragma once

#include <string>
#include <vector>

#include "sql/catalog.h"
#include "sql/connection.h"

namespace sexton::sql {

// A column of one of Sexton's own tables.
struct StateColumn {
  enum class Type {
    serial,  // numbered by the engine, which never reuses a number
    integer,
    name,  // text of up to 64 characters, compared byte for byte
    id,    // text of up to 700 characters, compared byte for byte
    key,   // a result of StateDialect::key_text
    text,
    bytes,
    time,
    now,  // a time that defaults to the moment of the insert
  };
  std::string name;
  Type type = Type::text;
  bool nullable = true;
  Sql default_value;
};

struct StateIndex {
  std::vector<std::string> columns;
  bool unique = false;
  bool sparse = false;  // its first column is mostly NULL
};

// One of Sexton's own tables, described in the same way for every engine.
struct StateTable {
  std::string name;
  std::vector<StateColumn> columns;
  std::vector<std::string> primary_key;
  std::vector<StateIndex> indexes;
};

// One part of a key: a value of `column`, which is or refers to `referred`.
struct KeyPart {
  Sql value;
  const Column* column = nullptr;
  const Column* referred = nullptr;
};

// Writes the engine-specific SQL for Sexton's own tables, and for the literals and keys that are
// stored in them. `home` is the schema that holds those tables. Immutable and thread-safe.
class StateDialect {
 public:
  virtual ~StateDialect() = default;

  // Returns the schema for a new installation.
  virtual std::string default_home(Transaction& tx) const = 0;

  // Names a table or view in Sexton's statements and triggers. Throws a usage error if the object
  // cannot be named safely from `home`.
  virtual Sql name(const std::string& home, const std::string& schema,
                   const std::string& name) const = 0;

  // Appends a value to a statement's text, as a literal.
  virtual void literal(Cell cell, std::string& out) const = 0;

  // The clause that turns an INSERT into an upsert: an existing row with the same key has the
  // columns `updated` overwritten. If there are none, the row is left alone.
  virtual Sql on_conflict(const std::vector<std::string>& key,
                          const std::vector<std::string>& updated) const = 0;

  // Completes a query that ends with a text column, so that it finds the rows which have one of the
  // values, which are separated by commas. It probes an index for each, whatever the statistics
  // say.
  virtual Sql probe_each(const Sql& query, const Sql& list) const {
    return Sql("{} IN ({})", query, list);
  }

  // The LIMIT of a query in the order of an index, which must not sort all the rows that follow its
  // page, whatever the statistics say.
  virtual Sql page_limit(std::int64_t rows) const { return Sql("LIMIT {}", Sql::number(rows)); }

  // An expression for a value's canonical text.
  virtual Sql text_of(const Column& column, const Sql& value) const = 0;

  // An expression for a text that is the same for a key and for every value that refers to it,
  // whatever the session's settings. It is NULL if any part is NULL.
  virtual Sql key_text(const std::vector<KeyPart>& parts) const = 0;

  // An expression that joins texts into one, to compare with or assign to `column`.
  virtual Sql concatenation(const Column& /*column*/, const std::vector<Sql>& texts) const {
    return Sql("({})", join(texts, " || "));
  }

  // Whether `key_text` of a lone column is just the value's canonical text.
  virtual bool is_key_text_plain(const Column& referred) const = 0;

  // A condition that holds if two values of a column differ. It is never NULL.
  virtual Sql differs(const Column& column, const Sql& a, const Sql& b) const = 0;

  // A column's type, with a default that belongs to the type.
  virtual Sql type_of(const StateColumn& column) const = 0;

  // Drops a table, and runs `creation`, which makes a view of the same name. Where the engine can,
  // the table's grants pass to that view, and to the tables `heirs` that now hold its data.
  virtual std::vector<Sql> replace_table(const std::string& home, const std::string& table,
                                         std::vector<Sql> creation,
                                         const std::vector<std::string>& heirs) const;

  // The statements are idempotent, and can share a transaction where the engine allows that.
  virtual std::vector<Sql> create_table(const std::string& home, const StateTable& table) const = 0;

  // The tables that this engine's triggers need, besides those that every engine has.
  virtual std::vector<StateTable> own_tables() const { return {}; }

  // Records which schemas the installation governs, in a place that every role's Catalog can read.
  virtual std::vector<Sql> record_governed(const std::string& /*home*/,
                                           const std::vector<std::string>& /*schemas*/) const {
    return {};
  }

  // Revokes what default privileges granted to other roles on Sexton's objects. Each object is
  // treated only once, so later grants stay. Empty if the engine has no default privileges.
  virtual Sql revoke_default_grants(const std::string& /*home*/) const { return {}; }

  // Returns the roles that would lose a privilege through `revoke_default_grants`.
  virtual std::vector<std::string> default_grantees(Transaction& /*tx*/,
                                                    const std::string& /*home*/) const {
    return {};
  }

  // Returns the logical replication publications that include every new table of `home`.
  virtual std::vector<std::string> publications(Transaction& /*tx*/,
                                                const std::string& /*home*/) const {
    return {};
  }

  // Wraps statements that create Sexton's tables so that they take effect together, even in a
  // script. Unless `may_publish`, they fail if a publication would include one of the tables.
  virtual std::vector<Sql> atomically(const std::string& /*home*/, std::vector<Sql> statements,
                                      bool /*may_publish*/) const {
    return statements;
  }

  // Formats statements as a script for the engine's command-line client.
  virtual std::string script(const std::vector<std::string>& statements) const;
};

// Renders a statement as one text, with its values written in as literals.
std::string spell(const Sql& statement, const StateDialect& state_dialect, char quote);

// Quoted names, separated by commas.
Sql name_list(const std::vector<std::string>& names);

// `create_table` and `on_conflict` for the engines that share PostgreSQL's syntax. `define` returns
// a column's type, with its default.
std::vector<Sql> standard_table(const Sql& name, const StateTable& table,
                                Sql (*define)(const StateColumn&), Pattern options);
Sql standard_on_conflict(const std::vector<std::string>& key,
                         const std::vector<std::string>& updated);

// A column's line in CREATE TABLE.
Sql column_definition(const StateColumn& column, const Sql& type);

}  // namespace sexton::sql
