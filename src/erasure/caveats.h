#pragma once

#include <cstdint>
#include <map>

#include "erasure/run.h"

namespace sexton::erasure {

// For each of these purged deletions, what this service's own receipt would list as kept, unchecked
// or left. A subscriber reports that to the owner with its counts. It only reads.
std::map<std::int64_t, protocol::Caveats> find_caveats(Run& run,
                                                       const store::Tombstones& tombstones);

// Counts the values in which an ID of the entity's tree could not be found, as they are not JSON.
std::vector<std::string> unreadable_values(Run& run, const graph::Entity& entity);

}  // namespace sexton::erasure
