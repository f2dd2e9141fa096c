#include "mysql/server_load.h"

#include <algorithm>
#include <atomic>

namespace sexton::sql::mysql {
namespace {

std::atomic<std::int64_t>& own_statements() {
  static std::atomic<std::int64_t> count = 0;
  return count;
}

}  // namespace

void count_own_statement() {
  ++own_statements();
}

// A user's limit is zero if there is none, and negative on MariaDB if only administrators may log
// in.
ServerLoad read_server_load(Connection& db) {
  Transaction tx(db, {.read_only = true});
  const Rows limits = tx.query(
      Sql("SELECT @@max_connections, @@max_user_connections, COUNT(*)"
          " FROM information_schema.processlist WHERE user = SUBSTRING_INDEX(USER(), '@', 1)"));
  const Rows status =
      tx.query(Sql("SHOW GLOBAL STATUS WHERE Variable_name IN ('Questions', 'Threads_connected')"));
  ServerLoad load;
  if (const std::int64_t most = limits.at(0, 1).integer(); most > 0) {
    load.free_connections = most - limits.at(0, 2).integer();
  }
  for (std::size_t row = 0; row < status.size(); ++row) {
    const std::int64_t value = status.at(row, 1).integer();
    if (status.at(row, 0).bytes == "Questions") {
      load.requests = value - own_statements();
    } else {
      load.free_connections = std::min(load.free_connections, limits.at(0, 0).integer() - value);
    }
  }
  return load;
}

}  // namespace sexton::sql::mysql
