#pragma once

#include <span>
#include <string>

#include "erasure/database.h"
#include "erasure/named_entities.h"

namespace sexton::erasure {

// Returns the version of some entities of one type, for a SeenVersion. It changes when one of them
// gains or loses its row, is erased or restored, or starts to be purged, and with each `install`.
// The agent's steps during a grace period do not change it. Sexton must be installed.
std::string entity_version(sql::Transaction& tx, const Database& database,
                           std::span<const NamedEntity> named_entities);

// Returns `user 42`, or `one of these 3 entities`.
std::string describe_any(std::span<const NamedEntity> named_entities);

}  // namespace sexton::erasure
