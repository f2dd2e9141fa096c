#pragma once

#include "postgres/session.h"
#include "sql/catalog.h"

namespace sexton::sql::postgres {

// A condition that holds if the role may set session_replication_role.
Sql may_skip_key_checks(int version);

// Sets Table::key_checks and Table::counts_cascades in a catalog that has its foreign keys.
void read_key_checks(Session& session, Catalog& catalog);

}  // namespace sexton::sql::postgres
