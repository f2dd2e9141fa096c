#include "sql/mysql/failure.h"

#include <errmsg.h>
#include <mysqld_error.h>

namespace sexton::sql::mysql {
namespace {

// The two makers number their newer errors apart, and libmariadb names only its own.
constexpr unsigned oracle_query_timeout = 3024;
constexpr unsigned oracle_lock_nowait = 3572;

Cause cause_of_state(std::string_view state) {
  if (state.starts_with("08")) return Cause::disconnected;
  if (state.starts_with("23")) return Cause::rejected;
  if (state.starts_with("21") || state.starts_with("22") || state.starts_with("42")) {
    return Cause::invalid;
  }
  return Cause::other;
}

Cause cause_of(unsigned code, std::string_view state) {
  constexpr unsigned oracle_check_violated = 3819;
  constexpr unsigned oracle_idle_timeout = 4031;
  // A trigger's SIGNAL may choose any number.
  if (state.starts_with("45")) return Cause::rejected;
  switch (code) {
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_CHECKREAD:
    case ER_TABLE_DEF_CHANGED:
    case oracle_lock_nowait:
      return Cause::contended;
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR:
    case ER_CON_COUNT_ERROR:
    case ER_CONNECTION_KILLED:
    case oracle_idle_timeout:
      return Cause::disconnected;
    case ER_QUERY_INTERRUPTED:
    case ER_STATEMENT_TIMEOUT:
    case oracle_query_timeout:
      return Cause::timed_out;
    case ER_SIGNAL_EXCEPTION:
    case oracle_check_violated:
      return Cause::rejected;
    case ER_DUP_KEY:
    case ER_DUP_ENTRY:
    case ER_DUP_UNIQUE:
    case ER_DUP_ENTRY_WITH_KEY_NAME:
      return Cause::duplicate;
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_PROCACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
    case ER_READ_ONLY_MODE:
    case ER_OPEN_AS_READONLY:
    case ER_BINLOG_STMT_MODE_AND_ROW_ENGINE:
      return Cause::denied;
    case ER_NON_UNIQ_ERROR:
    case ER_UPDATE_TABLE_USED:
    case ER_INVALID_GROUP_FUNC_USE:
    case ER_CANT_AGGREGATE_2COLLATIONS:
    case ER_CANT_AGGREGATE_NCOLLATIONS:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_WRONG_VALUE:
    case WARN_DATA_TRUNCATED:
      return Cause::invalid;
    default:
      return cause_of_state(state);
  }
}

std::string hint_for(unsigned code) {
  switch (code) {
    case ER_BINLOG_STMT_MODE_AND_ROW_ENGINE:
      return "Sexton works at READ COMMITTED, which needs binlog_format MIXED or ROW";
    case ER_BAD_FIELD_ERROR:
      return "double quotes mark a name; put text between single quotes";
    case ER_ACCESS_DENIED_ERROR:
      return "the password comes from the URL, then ~/.my.cnf, then MYSQL_PWD";
    default:
      return {};
  }
}

}  // namespace

Failure failure(unsigned code, std::string_view state, const std::string& message) {
  return {cause_of(code, state), message, hint_for(code)};
}

}  // namespace sexton::sql::mysql
