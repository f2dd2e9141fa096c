#pragma once

#include <optional>
#include <string>
#include <vector>

#include "erasure/run.h"
#include "store/positions.h"
#include "transport/stream.h"

// A subscriber may have missed holds that are behind its position or that the stream has dropped:
// when it is new, was rewound, or ran a version that ignored them.
namespace sexton::sync {

// Whether the database has yet to look for such holds.
bool may_have_missed_holds(sql::Transaction& tx, const erasure::Database& database,
                           const std::vector<graph::Entity>& entities,
                           const store::Positions& positions);

// Applies those that the stream has. If it has dropped any events, asks the owners for the rest.
void recover_missed_holds(erasure::Run& run, transport::Stream& stream,
                          const store::Positions& positions, const transport::Extents& extents);

// Says whose answer to that request is outstanding, if any is.
std::optional<std::string> awaited_holds(sql::Transaction& tx, const erasure::Database& database,
                                         const std::vector<graph::Entity>& entities);

// Closes the requests that are answered, and repeats the others. Returns whether any is still open.
bool follow_up_hold_requests(erasure::Run& run);

}  // namespace sexton::sync
