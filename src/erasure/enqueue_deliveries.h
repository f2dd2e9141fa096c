#pragma once

#include "cascade/delete/changing.h"
#include "cascade/walk/batch_rows.h"
#include "erasure/run.h"
#include "erasure/send_deliveries.h"

// Queues the deliveries that erasure owes to targets. Each is queued in the transaction of its
// change, with the row locked, so the deliveries of one row are numbered in the order of its
// changes.
namespace sexton::erasure {

// Queues a `mark` delivery for each of these claims that no earlier marking has seen. Call it
// before the claims are saved.
void enqueue_marked(sql::Transaction& tx, const store::Store& store, const Model& model,
                    const ClaimPoint& point, const store::Claims& claims);

// Queues a `mark` delivery for each of these entities that has no row. Call it when a marking ends.
void enqueue_marked_absent(sql::Transaction& tx, const store::Store& store, const Model& model,
                           const store::Tombstones& tombstones);

// Queues a `restore` delivery for each row that no other deletion claims. Call it before the claims
// are released.
void enqueue_released(sql::Transaction& tx, const store::Store& store, const Model& model,
                      const ClaimPoint& point, const store::Claims& claims);

// Queues a `purge` delivery for each deleted row. `tombstones` has one tombstone for each owner, or
// one for all.
void enqueue_purged(sql::Transaction& tx, const store::Store& store, const Model& model,
                    std::span<const store::Tombstone> tombstones,
                    const cascade::BatchRows& batch_rows, const std::vector<std::uint32_t>& owners);

// Queues a delivery for each row that `redact` or `nullify` is about to change. `tombstones` is as
// above.
void enqueue_redacted(sql::Transaction& tx, const store::Store& store, const Model& model,
                      std::span<const store::Tombstone> tombstones,
                      const cascade::Changing& changing);

// Warns about each target that deleted documents when these deletions were marked. Call it when
// they have released rows, by a restore or because the rows moved to a living parent.
void warn_of_lost_documents(Run& run, const store::Ids& deletions);

}  // namespace sexton::erasure
