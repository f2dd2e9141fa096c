#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cascade/delete/chunked_purge.h"
#include "erasure/run.h"
#include "erasure/sole_writer.h"

namespace sexton::erasure {

// Deletes the trees of those deletions whose grace period is over, and reports the ones that are
// blocked. Small trees share a transaction, and large ones are deleted in chunks. The deletions are
// then confirmed, and wait for `finish_purges`.
SoleWriter purge(Run& run, const store::Ids& deletions);

// Deletes rows of one confirmed deletion in chunks, and claims them. Returns the cause if it
// stalls.
std::optional<cascade::Cause> purge_in_chunks(Run& run, cascade::ChunkedPurge chunked_purge);

// Claims the rows that a batch has deleted, and queues their deliveries. `tombstones` has one for
// each owner, or one for all. `is_early` says that those deletions stay pending.
void claim_deleted(sql::Transaction& tx, const Run& run,
                   std::span<const store::Tombstone> tombstones,
                   const cascade::BatchRows& batch_rows, const std::vector<std::uint32_t>& owners,
                   bool is_early = false);

// Records why each deletion cannot go on, in its tombstone and in the report.
void note_blocked(Run& run, const std::map<std::int64_t, std::string>& causes);

// Returns, by deletion, why it cannot be purged. Adds the rows that the other deletions would
// change to `counts`. Only reads.
std::map<std::int64_t, std::string> find_obstacles(Run& run, store::Tombstones tombstones,
                                                   Counts* counts = nullptr);

}  // namespace sexton::erasure
