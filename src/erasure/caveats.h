#pragma once

#include <cstdint>
#include <map>

#include "erasure/run.h"

namespace sexton::erasure {

// For each of these purged deletions, what this service's own receipt would list as kept, unchecked
// or left. A subscriber reports that to the owner with its counts. It only reads.
std::map<std::int64_t, protocol::Caveats> find_caveats(Run& run,
                                                       const store::Tombstones& tombstones);

}  // namespace sexton::erasure
