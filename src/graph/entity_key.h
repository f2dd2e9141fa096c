#pragma once

#include <optional>
#include <string>

#include "graph/graph.h"

// Converts the qualified ID of an entity (see base/entity_id.h) into the values of its key.
namespace sexton::graph {

// Returns the usual spelling of a value of the column, or nothing if its type has no such value.
std::optional<std::string> canonical_id(const sql::Column& column, const std::string& given);

// Adds a row to `keys`, which has the width of the entity's key. A part of the ID that is missing,
// or that its column cannot hold, becomes NULL and so matches no row.
void add_key(const Entity& entity, const std::string& id, sql::Rows& keys);

// Matches the entity's rows against keys that `add_key` has made.
sql::Match match_keys(const Entity& entity, const sql::Rows& keys);

// Returns the entity as if its ID column alone were its key.
Entity without_tenant(Entity entity);

}  // namespace sexton::graph
