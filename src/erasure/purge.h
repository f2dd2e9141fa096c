#pragma once

#include <optional>
#include <vector>

#include "cascade/pieces.h"
#include "erasure/service.h"

namespace sexton::erasure {

// Deletes the trees of those deletions whose grace period is over, and notes the ones that are
// blocked. Small trees go many to a transaction, and large ones in pieces. They are then confirmed,
// and wait for `settle`.
void purge(Service& service, const state::Ids& deletions);

// Deletes in pieces for one confirmed deletion, and claims what goes. Returns why it cannot, if so.
std::optional<cascade::Cause> purge_in_pieces(Service& service, cascade::Doom doom);

// Notes why a deletion cannot go on, in its tombstone and in the report.
void note_blocked(Service& service, const std::map<std::int64_t, std::string>& causes);

// Up to `limit` deletions past the one numbered `after` that a purge has work for, or would have if
// other services agreed.
state::Tombstones find_due(sql::Transaction& tx, const state::Store& store, std::int64_t after,
                           std::int64_t limit, bool unagreed_too);

// Why some of these deletions cannot go ahead, by id. What the others would change is added to
// `counts`. Only reads.
std::map<std::int64_t, std::string> find_obstacles(Service& service, state::Tombstones stones,
                                                   Counts* counts = nullptr);

}  // namespace sexton::erasure
