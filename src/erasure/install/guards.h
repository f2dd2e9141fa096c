#pragma once

#include <vector>

#include "erasure/model.h"
#include "graph/reach.h"

namespace sexton::erasure {

// Returns the triggers that guard, capture, and keep the audit log append-only. The caller names
// them. `viewed` are the tables that have a live view.
std::vector<sql::Trigger> make_triggers(const Model& model, const store::Store& store,
                                        const graph::Relations& viewed);

}  // namespace sexton::erasure
