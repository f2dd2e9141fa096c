#include "sql/postgres/failure.h"

#include <array>
#include <string_view>
#include <utility>

namespace sexton::sql::postgres {
namespace {

// SQLSTATEs and their classes. The first that fits counts.
constexpr auto causes = std::to_array<std::pair<std::string_view, Cause>>({
    {"40001", Cause::contended},    // serialisation failure, or a conflict with recovery
    {"40P01", Cause::contended},    // deadlock
    {"55P03", Cause::contended},    // lock_timeout
    {"57014", Cause::timed_out},    // statement_timeout
    {"08P01", Cause::invalid},      // a condition holds a parameter
    {"08", Cause::disconnected},    // connection exception
    {"57P0", Cause::disconnected},  // shutdown, crash, start-up
    {"23505", Cause::duplicate},    // unique violation
    {"23", Cause::rejected},        // any other constraint
    {"P0", Cause::rejected},        // PL/pgSQL's own errors
    {"27", Cause::rejected},        // a trigger changed the row that was about to go
    {"38", Cause::rejected},        // a trigger in another language
    {"42501", Cause::denied},       // a missing privilege, or row security
    {"25006", Cause::denied},       // a read-only transaction
    {"42", Cause::invalid},         // syntax, names and types
    {"22", Cause::invalid},         // a value that does not fit
    {"21", Cause::invalid},         // a subquery with too many rows
    {"3F", Cause::invalid},         // an unknown schema
    {"0A", Cause::invalid},         // not supported
});

std::string field(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

Cause cause_of_state(std::string_view state) {
  for (const auto& [prefix, cause] : causes) {
    if (state.starts_with(prefix)) return cause;
  }
  return Cause::other;
}

Cause cause_of(const PGconn* connection, const PGresult* result) {
  const std::string severity = field(result, PG_DIAG_SEVERITY_NONLOCALIZED);
  if (PQstatus(connection) != CONNECTION_OK || severity == "FATAL") return Cause::disconnected;
  const Cause cause = cause_of_state(field(result, PG_DIAG_SQLSTATE));
  // A trigger's RAISE may give any code at all.
  const bool raised = field(result, PG_DIAG_SOURCE_FUNCTION) == "exec_stmt_raise";
  return raised && cause != Cause::contended ? Cause::rejected : cause;
}

}  // namespace

// The error's detail is left out, because it quotes rows.
Failure failure_of(const PGconn* connection, const PGresult* result) {
  const std::string message = field(result, PG_DIAG_MESSAGE_PRIMARY);
  return {cause_of(connection, result), message.empty() ? client_message(connection) : message,
          field(result, PG_DIAG_MESSAGE_HINT)};
}

std::string client_message(const PGconn* connection) {
  const std::string message = PQerrorMessage(connection);
  return message.substr(0, message.find('\n'));
}

}  // namespace sexton::sql::postgres
