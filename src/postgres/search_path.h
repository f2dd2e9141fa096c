#pragma once

#include <string>

#include "sql/sql.h"

namespace sexton::sql::postgres {

// Wraps a statement so that a link's `when` resolves names as it does in a purge: on the role's
// search path and in the schemas of extensions. The server computes that path, so the statement's
// text is the same for every role.
Sql with_search_path(const std::string& home, const Sql& statement);

}  // namespace sexton::sql::postgres
