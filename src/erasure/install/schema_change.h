#pragma once

#include <vector>

#include "erasure/database.h"

namespace sexton::erasure {

// Runs statements that change the schema in one short transaction, which gives way to the
// application.
void change_schema(Database& database, const std::vector<sql::Sql>& statements,
                   const sql::Definer& definer = {});

}  // namespace sexton::erasure
