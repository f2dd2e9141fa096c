#pragma once

#include <vector>

#include "graph/graph.h"

// Resolves the `tenant` of entities and links. Does no I/O.
namespace sexton::graph {

// Returns the `tenant` column of the entity that this table holds, or null if there is none.
const sql::Column* entity_tenant_of(const sql::Table& table, const config::Config& config,
                                    const sql::Catalog& catalog);

// Returns the column that says which tenant a row of this table belongs to: the one that its entity
// or a link from it names, or else `tenant_id`. Null if there is none.
const sql::Column* tenant_column_of(const sql::Table& table, const config::Config& config,
                                    const sql::Catalog& catalog);

// Adds a declared link's `tenant` to its two ends, unless the ID alone identifies the entity.
void add_tenant(Link& link, const config::Link& declared, const config::Config& config,
                const sql::Catalog& catalog);

// Gives each link to an entity's tenant and ID the column order of the entity's key, so that both
// use the same claims. Throws a usage error for a link to an ID that tenants may share.
void align_with_tenants(std::vector<Link>& links, const config::Config& config,
                        const sql::Catalog& catalog);

}  // namespace sexton::graph
