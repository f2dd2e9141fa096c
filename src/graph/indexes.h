#pragma once

#include "graph/graph.h"

// What a relation's indexes promise. In a family, every member that holds rows must have them.
namespace sexton::graph {

// Whether rows with given values in these columns can be found without reading the table.
bool can_look_up(const End& end);

// The statement that makes `can_look_up` true. Empty if the engine has no index for such IDs.
std::string index_for(const sql::Dialect& dialect, const End& end);

// Whether an index gives rows in the order of the last column, for given values of the others.
bool can_walk(const End& end);

// Whether no two rows have the same values in these columns.
bool is_unique(const End& end);

}  // namespace sexton::graph
