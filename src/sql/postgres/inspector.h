#pragma once

#include <memory>

#include "sql/dialect.h"
#include "sql/inspector.h"
#include "sql/postgres/session.h"

namespace sexton::sql::postgres {

// Both must outlive it.
std::unique_ptr<Inspector> make_inspector(Session& session, const Dialect& dialect);

// The OIDs of the table and all below it, as an array.
Sql member_ids(const Table& table);

}  // namespace sexton::sql::postgres
