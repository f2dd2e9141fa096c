#pragma once

#include "sources/reading.h"
#include "store/sources.h"

// Compares a change with the latest that its topic has reported for the same entity. Does no I/O.
namespace sexton::sync {

// Whether the change has been seen before, or is older than the latest.
bool is_replay(const store::LastChange& last, const sources::Change& change);

// Makes the change the latest.
void remember(store::LastChange& last, const sources::Change& change);

}  // namespace sexton::sync
