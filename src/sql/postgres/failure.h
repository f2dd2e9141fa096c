#pragma once

#include <libpq-fe.h>

#include <string>

#include "sql/connection.h"

namespace sexton::sql::postgres {

// Why a statement failed. `result` is null if libpq could not even send it.
Failure failure_of(const PGconn* connection, const PGresult* result);

// The first line of libpq's own last message.
std::string client_message(const PGconn* connection);

}  // namespace sexton::sql::postgres
