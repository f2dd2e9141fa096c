#include "postgres/server_load.h"

#include <atomic>

namespace sexton::sql::postgres {
namespace {

// The server's own start-up of the session, and the query for the search path.
constexpr int transactions_per_login = 2;

struct OwnWork {
  std::atomic<std::int64_t> transactions = 0;
  std::atomic<std::int64_t> writes = 0;
};

OwnWork& own_work() {
  static OwnWork work;
  return work;
}

// A plain role sees the database and the role of other sessions, though not what they do.
constexpr Pattern free_connections_query = R"(
  SELECT least(
    current_setting('max_connections')::int
      - current_setting('superuser_reserved_connections')::int - count(*),
    (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user)
      - count(*) FILTER (WHERE usename = session_user),
    (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database())
      - count(*) FILTER (WHERE datname = current_database()))
  FROM pg_stat_activity WHERE datname IS NOT NULL)";

}  // namespace

void count_own_login() {
  own_work().transactions += transactions_per_login;
}

void count_own_transaction(const TransactionOptions& options) {
  ++own_work().transactions;
  if (!options.read_only) ++own_work().writes;
}

// Before version 15, reading the statistics waits for a collector process, so only writes count.
ServerLoad read_server_load(Connection& db, int version) {
  const Sql transactions =
      version < 150000 ? Sql("0")
                       : Sql("SELECT sum(pg_stat_get_db_xact_commit(oid)"
                             " + pg_stat_get_db_xact_rollback(oid))::bigint FROM pg_database");
  const Rows row =
      read(db, Sql("SELECT ({}), pg_snapshot_xmax(pg_current_snapshot())::text::bigint, ({})",
                   transactions, Sql(free_connections_query)));
  return {.requests = row.at(0, 0).integer() - own_work().transactions,
          .writes = row.at(0, 1).integer() - own_work().writes,
          .free_connections = row.at(0, 2).integer()};
}

}  // namespace sexton::sql::postgres
