#pragma once

#include "sql/connection.h"

namespace sexton::sql::mysql {

// The server's counters include this process, so every session reports its own statements here.
// Thread-safe.
void count_own_statement();

ServerLoad read_server_load(Connection& db);

}  // namespace sexton::sql::mysql
