#pragma once

#include <vector>

#include "erasure/run.h"

namespace sexton::sync {

// A deletion as a review read it, and the command that its state calls for.
struct ReviewedDeletion {
  store::Tombstone tombstone;
  protocol::OwnerCommand command = protocol::OwnerCommand::none;
  std::string obstacle;       // what blocks it in this database
  protocol::Caveats caveats;  // of its purge in this database
  bool is_id_in_use = false;  // it is purged, and a row has its ID

  // The stamp that its notices get once `command` has been published for its current claims.
  std::int64_t stamp() const { return tombstone.revision * 8 + std::int64_t(command); }

  // Whether its claims are stable enough to be compared with its notices.
  bool can_compare() const;

  // Whether the locked tombstone still has the state that the review read.
  bool is_unchanged_in(const store::Tombstone& locked) const;
};

// Publishes each deletion's command for the entities that it cascades to, and withdraws the
// commands for entities that it no longer covers. It skips a deletion that changes meanwhile.
// `deletions` must be in order of id.
void announce_cascaded(erasure::Run& run, const std::vector<ReviewedDeletion>& deletions);

}  // namespace sexton::sync
