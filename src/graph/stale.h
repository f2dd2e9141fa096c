#pragma once

#include <string>
#include <vector>

#include "graph/reach.h"
#include "sql/connection.h"

// A migration can drop or rename what a config names. These functions set such parts of the config
// aside, and say which rows nothing may delete meanwhile.
namespace sexton::graph {

// A link, an entity or an entry of `tables:` whose table or column has gone. A missing table may
// have been renamed to any table that the config does not name.
struct StalePart {
  Error error;
  Relations parents;   // the part may have an effect when one of their rows is deleted
  Relations children;  // their rows may belong to an entity through the part
  std::string entity;  // the other service's entity that a link refers to, if any
  const sql::Table* from = nullptr;  // a link's referring table, if it exists
  bool stops_all_erasure = false;    // without it, claims or marks would be misread
};

using StaleParts = std::vector<StalePart>;

// Removes the stale parts from `config`, and returns them. Unless `was_installed` shows that every
// name once existed, a name may be a typing error, so only a link to an existing table is removed.
StaleParts remove_stale_parts(config::Config& config, const sql::Catalog& catalog,
                              sql::Connection& db, bool was_installed);

// Returns the first part that may belong to the trees of these roots, or null.
const StalePart* stale_part_in(const StaleParts& parts, const Graph& graph, const Relations& roots);

// Returns the tables that the config does not name.
Relations unnamed_tables(const config::Config& config, const sql::Catalog& catalog);

}  // namespace sexton::graph
