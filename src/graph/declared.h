#pragma once

#include <vector>

#include "graph/graph.h"

namespace sexton::graph {

// The config's links between tables of this database. Checks the names in `entities` and `tables`
// too. A link to an entity that another service owns is checked and left out.
std::vector<Link> declared_links(const config::Config& config, const sql::Catalog& catalog,
                                 const sql::Dialect& dialect);

}  // namespace sexton::graph
