#pragma once

#include "store/tombstones.h"

// The rows of sexton_move, by which guards tell the agent that a claimed row has changed. A guard
// writes a deletion's id when one of its rows moves, and minus that id when its entity's ID is
// reused. It sets `is_undo` when the application clears the mark of the entity itself.
namespace sexton::store {

// Starts a marking, which takes account of every row of these deletions that has moved so far.
void forget_moves(sql::Transaction& tx, const Store& store, const Ids& deletions);

// Returns those of these deletions that have a move which no marking has seen.
Ids with_moves(sql::Transaction& tx, const Store& store, const Ids& deletions);

// Has the next pass mark every pending deletion again.
void ask_to_mark_again(sql::Transaction& tx, const Store& store);

// Returns some purged deletions whose ID a new row has taken.
Ids find_reused(sql::Transaction& tx, const Store& store);
void forget_reuse(sql::Transaction& tx, const Store& store, Ids deletions);

}  // namespace sexton::store
