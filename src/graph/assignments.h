#pragma once

#include <vector>

#include "graph/graph.h"

// Binds the values that `nullify`, `redact` and `set` write, and refuses those that cannot stand.
namespace sexton::graph {

// Returns the assignment of NULL to a column of the link's referring table.
Assignment clear(const sql::Column& column, const Link& link);

// Adds `set` to the link's assignments. A template may read `key`, or the table's primary key.
void add_assignments(Link& link, const std::vector<config::Assignment>& set,
                     const sql::Columns& key, const sql::Dialect& dialect);

// Returns the `redact` link by which an entity or a policy overwrites its own rows, which have this
// key.
Link redaction_of(const End& key, const std::vector<config::Assignment>& set, const Place& place,
                  const sql::Dialect& dialect);

// Has a policy's link leave a value that an erasure writes, since its receipt looks for that value.
void spare_erased_values(Link& link, const Graph& graph, const sql::Dialect& dialect);

// Returns the one of the graph's `redactions` that applies to every row of `relation`, or null.
const Link* find_redaction(const Graph& graph, sql::Relation relation);

// Whether the link writes to any of these columns.
bool sets_any(const Link& link, const sql::Columns& columns);

// Returns the assignment's value for one row, where `row` stands before each name, as `NEW.` does.
sql::Sql value_for(const Assignment& assignment, const sql::Dialect& dialect, const sql::Sql& row);

// Throws a usage error if the link's fixed values alone fill a unique index, so that the database
// would refuse the second row.
void check_fixed_values(const Link& link);

}  // namespace sexton::graph
