#include "sql/connection.h"

namespace sexton::sql {
namespace {

ErrorKind kind_of(Cause cause) {
  switch (cause) {
    case Cause::contended:
    case Cause::disconnected:
    case Cause::timed_out:
      return ErrorKind::transient;
    case Cause::denied:
      return ErrorKind::usage;
    default:
      return ErrorKind::failed;
  }
}

}  // namespace

Failure::Failure(Cause cause, const std::string& message, std::string hint)
    : Error(kind_of(cause), message, std::move(hint)), cause_(cause) {}

Piped Connection::pipeline(const std::vector<Sql>& changes, const Sql& check) {
  Piped piped;
  for (const Sql& change : changes) piped.matched.push_back(execute(change));
  if (!check.empty()) piped.rows = query(check);
  return piped;
}

Rows read(Connection& db, const Sql& statement) {
  Transaction tx(db, {.read_only = true});
  return tx.query(statement);
}

}  // namespace sexton::sql
