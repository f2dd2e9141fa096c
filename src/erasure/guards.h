#pragma once

#include <vector>

#include "erasure/model.h"

namespace sexton::erasure {

// The triggers that guard, capture, and keep the audit log append-only. They have no names yet.
std::vector<sql::Trigger> make_triggers(const Model& model, const state::Store& store);

// The query of a table's live view.
sql::Sql live_rows(const Model& model, const state::Store& store, const sql::Table& table);

}  // namespace sexton::erasure
