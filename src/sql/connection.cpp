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

Rows read(Connection& db, const Sql& statement) {
  Transaction tx(db, {.read_only = true});
  return tx.query(statement);
}

}  // namespace sexton::sql
