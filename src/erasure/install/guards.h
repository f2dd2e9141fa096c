#pragma once

#include <vector>

#include "erasure/model.h"

namespace sexton::erasure {

// Returns the triggers that guard, capture, and keep the audit log append-only. The caller names
// them.
std::vector<sql::Trigger> make_triggers(const Model& model, const store::Store& store);

}  // namespace sexton::erasure
