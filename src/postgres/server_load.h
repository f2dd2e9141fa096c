#pragma once

#include "sql/connection.h"

namespace sexton::sql::postgres {

// The server's counters include this process, so every connection reports its own work here.
// Thread-safe.
void count_own_login();
void count_own_transaction(const TransactionOptions& options);

// `version` is the server's.
ServerLoad read_server_load(Connection& db, int version);

}  // namespace sexton::sql::postgres
