#pragma once

#include <vector>

#include "graph/graph.h"

namespace sexton::graph {

// The config's links between tables of this database. Checks the names in `entities` and `tables`
// too. A link to an entity that another service owns is checked and left out.
std::vector<Link> declared_links(const config::Config& config, const sql::Catalog& catalog,
                                 const sql::Dialect& dialect);

// Returns a value of the config as a value of this column.
sql::Value value_of(const config::Literal& literal, const sql::Column& column);

// Whether a column of this type can hold the value, which is not NULL.
bool fits(const sql::Value& value, const sql::Column& column);

}  // namespace sexton::graph
