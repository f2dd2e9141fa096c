#pragma once

#include "erasure/model.h"

namespace sexton::erasure {

// Returns the joins and the WHERE clause that follow the table's name in its live view.
sql::Sql live_rows(const Model& model, const store::Store& store, const sql::Table& table,
                   bool guards);

}  // namespace sexton::erasure
