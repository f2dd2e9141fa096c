#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "config/config.h"
#include "sql/catalog.h"
#include "sql/dialect.h"

namespace sexton::graph {

using config::Action;

// One end of a link: some columns of a relation.
struct End {
  sql::Relation relation;
  sql::Columns columns;

  // For a link with `prefix`, `match` or `path`: the one of `columns` that stands for the IDs
  // inside a value. Only Dialect::filter, Dialect::join and graph/embedded_ids.h can compare it.
  std::shared_ptr<const sql::Column> embedded_id;

  const sql::Table& table() const { return *relation.table; }
};

// A value that `nullify` or `redact` writes to a column.
struct Assignment {
  const sql::Column* column = nullptr;
  sql::Sql value;

  // For a template: the columns of the row that it reads, and the texts before, between and after
  // them.
  sql::Columns reads;
  std::vector<std::string> texts;
};

// From referring rows to the rows that they refer to: a link of the config, or a foreign key.
struct Link {
  Place place;
  End from;
  End to;
  Action action = Action::remove;  // SET DEFAULT is `nullify`, with the defaults in `set`
  sql::Sql when;                   // on the referring row; empty for every row
  bool when_has_query = false;     // so its answer may change as other rows go
  std::vector<Assignment> set;     // what `nullify` or `redact` writes
  bool sets_only_nulls = true;
  bool edits_value = false;  // `nullify` takes the ID out of its JSON or array, and leaves the rest
  bool collect = false;
  bool at_request = false;  // an erasure deletes these rows without waiting for the grace period
  std::optional<std::string> conflict;  // a foreign key that would not let this action stand
  bool is_mistyped = false;  // it is or overrides a foreign key between columns of unlike types
  std::string obstacle;      // if set, the message when this `restrict` keeps a row
  bool has_period = false;   // a foreign key whose last columns match where they overlap

  // How the pair of columns with this number is matched.
  sql::KeyColumn::Rule rule(std::size_t column) const;
};

// A foreign key, which binds the order of deletes whatever link overrides its action.
struct Constraint {
  End from;
  End to;
  bool cascades = false;  // it is declared ON DELETE CASCADE
};

// An entity of the config, which can be erased by its ID, bound to its table and key.
struct Entity {
  const config::Entity* config = nullptr;
  End key;
  bool key_changes_unseen = false;  // no guard fires on a change to a row's key

  // If set, the entity is named by tenant and ID. The key includes this column, unless the ID alone
  // is the table's unique key.
  const sql::Column* tenant = nullptr;

  const std::string& name() const { return config->name; }
  bool is_owned() const { return config->is_owned(); }
  bool has_tenant_in_key() const { return key.columns.size() > 1; }

  // The column that holds the ID.
  const sql::Column& column() const { return *key.columns[key.columns.front() == tenant ? 1 : 0]; }
};

// The links between a database's tables. It points into the catalog that it was built from.
struct Graph {
  std::vector<Link> links;
  std::vector<Constraint> constraints;

  // A link may refer to a value that several rows have, such as a name that a new user has taken.
  // Nothing shows whose the referring rows are then, so by these links each row with that value
  // restricts the others. They affect only what is deleted, and have no guards. A key that no index
  // makes unique has such a link too, if marks are set or deletions are published by it.
  std::vector<Link> shared_values;

  // For each entity whose row an erasure keeps, a `redact` link from its key to that same key.
  std::vector<Link> redactions;
};

// Resolves every name in the config's entities, tables and links. Does no I/O.
Graph build(const config::Config& config, const sql::Catalog& catalog, const sql::Dialect& dialect);

// The columns that the config gives a table as its key, or else its own. May be empty. An
// entity's `tenant` is added to a column that is not unique without it.
sql::Columns key_of(const sql::Table& table, const config::Config& config,
                    const sql::Catalog& catalog);

// Throws a usage error for an entity that no single column identifies. Points into the config too.
std::vector<Entity> entities_of(const config::Config& config, const sql::Catalog& catalog);

// The schemas in which the config has an entity or a policy, or from which it has a link.
std::set<std::string> schemas_in_use(const config::Config& config, const sql::Catalog& catalog);

// Returns the text by which claims and holds name the values of `end`, whose columns are or refer
// to those of `referred`. `row` is what stands before each name, such as `NEW.`.
sql::Sql key_text(const sql::Dialect& dialect, const End& end, const End& referred,
                  const sql::Sql& row = {});

// Returns the number by which claims name these columns. It is the same in any run.
std::int64_t point_id(const End& end);

// Whether a condition may read other rows than its own.
bool has_query(const sql::Sql& condition);

// The columns whose names occur in a link's `when`: all that it reads, and perhaps more.
sql::Columns read_by_when(const Link& link);

// Whether these are the same columns of rows that overlap.
bool same_columns(const End& a, const End& b);

// Whether every row of `inner` is a row of `outer`.
bool covers(sql::Relation outer, sql::Relation inner);

// Whether a row can belong to both.
bool overlaps(sql::Relation a, sql::Relation b);

// `steps(workflow_id)`
std::string describe(const End& end);

}  // namespace sexton::graph
