#pragma once

#include "sql/connect.h"
#include "sql/postgres/url.h"

namespace sexton::sql::postgres {

// As in sql/connect.h. Refuses a server older than PostgreSQL 13.
std::unique_ptr<Connection> connect(const Url& url);

}  // namespace sexton::sql::postgres
