#pragma once

#include <string>

#include "sql/sql.h"

// ALTER DEFAULT PRIVILEGES applies to Sexton's tables, sequences, views and trigger functions as to
// any others. These statements take those grants back, once for each object.
namespace sexton::sql::postgres {

// A query of the grants that are still to be revoked: `kind`, `name`, `grantee` and `privileges`.
Sql default_grants(const std::string& home);

// A PL/pgSQL block that revokes them, and notes that in each object's comment.
Sql default_grants_revocation(const std::string& home);

// A PL/pgSQL block that grants on the table `to` what other roles were granted on all of `from`.
Sql grants_copy(const std::string& home, const std::string& from, const std::string& to);

}  // namespace sexton::sql::postgres
