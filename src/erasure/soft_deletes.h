#pragma once

#include <vector>

#include "erasure/run.h"

// `capture: mark`: a deletion that the application's own soft delete has started lasts only while
// the entity's row stays soft-deleted.
namespace sexton::erasure {

enum class MarkState : std::uint8_t {
  no_row,
  no_mark,  // its table has none
  not_set,
  in_doubt,  // it is not clear, but is no time that has passed
  set,
};

// Reads the mark of the row with each of these keys.
std::vector<MarkState> read_mark_states(sql::Transaction& tx, const Model& model,
                                        const ClaimPoint& point, const sql::Rows& keys,
                                        sql::Lock lock);

// Returns those of `tombstones` that are pending, and whose soft delete the application has undone.
// Takes `lock` on the entities' rows.
store::Ids find_undone(sql::Transaction& tx, const Model& model,
                       const store::Tombstones& tombstones, sql::Lock lock);

// Returns those that a soft delete has started, and whose entity has that mark still.
store::Tombstones still_soft_deleted(sql::Transaction& tx, const Model& model,
                                     const store::Tombstones& tombstones);

// Restores the deletions that are undone, and removes them from `tombstones`.
void restore_undone(Run& run, store::Tombstones& tombstones);

}  // namespace sexton::erasure
