#pragma once

#include <optional>
#include <string>

#include "graph/graph.h"

// Another service's entity has no table here. It is given one that is always empty, so that its
// deletion is that of a row which has gone already.
namespace sexton::graph {

// Call this before `build` and `entities_of`, which otherwise leave such entities out.
void add_remote_tables(const config::Config& config, sql::Catalog& catalog);

std::optional<End> remote_key(const sql::Catalog& catalog, const std::string& entity);

}  // namespace sexton::graph
