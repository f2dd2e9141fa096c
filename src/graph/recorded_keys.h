#pragma once

#include <string>
#include <vector>

#include "graph/stale.h"

// A foreign key that no link of the config repeats is the only way to its rows. `install` records
// such keys in its snapshot, so that a run can tell when a migration has dropped one. `home` is the
// schema of Sexton's tables.
namespace sexton::graph {

// Returns the catalog's foreign keys that refer to one of `relations`.
std::vector<Link> keys_into(const Relations& relations, const sql::Catalog& catalog);

// Returns those of `keys` that no link of the config replaces for every row.
std::vector<Link> without_declared(std::vector<Link> keys, const config::Config& config,
                                   const sql::Catalog& catalog, const sql::Dialect& dialect);

// Returns the snapshot with `keys` added to those that it has.
std::string record_keys(const std::string& snapshot, const std::string& home,
                        const std::vector<Link>& keys);

// Returns the recorded keys that have gone while their columns remain.
std::vector<Link> dropped_keys(const std::string& snapshot, const std::string& home,
                               const sql::Catalog& catalog);

// The same keys as stale parts.
StaleParts dropped_key_parts(const std::string& snapshot, const std::string& home,
                             const sql::Catalog& catalog);

// Says that the key has gone, and which link would replace it.
std::string describe_dropped_key(const Link& key);

}  // namespace sexton::graph
