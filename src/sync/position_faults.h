#pragma once

#include <string>

#include "store/positions.h"
#include "transport/stream.h"

namespace sexton::sync {

// Returns why a reader cannot go on from these positions, or nothing if it can. Unless they are
// known to belong to this log (`is_checked`), it reads each partition's last message again.
std::string find_position_fault(transport::Log& log, const store::Positions& positions,
                                const transport::Extents& extents, bool is_checked);

}  // namespace sexton::sync
