#pragma once

#include <span>
#include <vector>

#include "cascade/walk/batch_rows.h"
#include "erasure/model.h"
#include "store/store.h"
#include "store/tombstones.h"

// The rows that a purge keeps, because their entity has `redact`.
namespace sexton::erasure {

// Records on their claims that a batch has redacted such rows, and sets their marks, which an
// erasure with no grace period has not done. The arguments are as for `claim_deleted`.
void claim_redacted(sql::Transaction& tx, const store::Store& store, const Model& model,
                    std::span<const store::Tombstone> tombstones,
                    const cascade::BatchRows& batch_rows, const std::vector<std::uint32_t>& owners);

// Returns a step that passes over such rows, since they go on referring to the erased row.
cascade::Step past_redacted_rows(cascade::Step step, const cascade::Plan& plan,
                                 const sql::Dialect& dialect);

}  // namespace sexton::erasure
