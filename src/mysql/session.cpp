#include "mysql/session.h"

#include <errmsg.h>
#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "mysql/failure.h"
#include "mysql/literals.h"
#include "mysql/server_load.h"
#include "mysql/tls.h"

namespace sexton::sql::mysql {
namespace {

constexpr unsigned binary_charset = 63;

// The oldest versions that have SKIP LOCKED, and index hints in a DELETE.
constexpr unsigned long oldest_mariadb = 100600;
constexpr unsigned long oldest_oracle = 80020;

// These override the server's defaults. A variable that the server lacks is left out.
const std::map<std::string_view, std::string_view> session_variables{
    // Without ANSI_QUOTES, a user's `"Placed At" <> ''` would hold for every row. The last two
    // let any value that a table holds be matched and restored.
    {"sql_mode", "'ANSI_QUOTES,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'"},
    {"time_zone", "'+00:00'"},
    // Values are taken out of error messages by their place in the English text.
    {"lc_messages", "'en_US'"},
    {"autocommit", "0"},
    {"completion_type", "'NO_CHAIN'"},
    {"foreign_key_checks", "1"},
    {"unique_checks", "1"},
    {"sql_auto_is_null", "0"},
    {"sql_safe_updates", "0"},
    {"sql_big_selects", "1"},
    {"sql_quote_show_create", "1"},
    {"sql_select_limit", "18446744073709551615"},
    // Above the longest index key, or ORDER BY and `>` could disagree.
    {"max_sort_length", "8192"},
    // An array that loses an element is put together by GROUP_CONCAT.
    {"group_concat_max_len", "1073741824"},
    {"information_schema_stats_expiry", "0"},
    {"innodb_snapshot_isolation", "0"},
    // Past each of these limits, a long list of keys would turn into a scan of the table.
    {"in_predicate_conversion_threshold", "0"},
    {"optimizer_max_sel_arg_weight", "0"},
    {"range_optimizer_max_mem_size", "0"},
};

constexpr std::string_view server_name = "concat(@@hostname, ' ', @@port, ' ', @@server_id)";

using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

// Throws a Failure.
void log_in(MYSQL* handle, const Options& options) {
  const unsigned off = 0;
  const unsigned protocol = options.host.empty() ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &options.read_timeout_s);
  mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &options.read_timeout_s);
  mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &options.read_timeout_s);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "sexton");
  const TlsCheck tls(handle, options);
  if (mysql_real_connect(handle, or_null(options.host), or_null(options.user),
                         options.password.value_or("").c_str(), or_null(options.database),
                         options.port, or_null(options.socket), CLIENT_FOUND_ROWS) == nullptr) {
    const char* hint = "check ssl-mode, ssl-ca and the host's name";
    if (!tls.refusal().empty()) throw Failure(Cause::other, "TLS error: " + tls.refusal(), hint);
    const unsigned code = mysql_errno(handle);
    if (code == CR_SSL_CONNECTION_ERROR) throw Failure(Cause::other, mysql_error(handle), hint);
    throw failure(code, mysql_sqlstate(handle), mysql_error(handle));
  }
  if (options.ssl_mode >= SslMode::required && mysql_get_ssl_cipher(handle) == nullptr) {
    throw Failure(Cause::other, "the server does not offer TLS, which ssl-mode requires");
  }
}

// Keepalives detect a lost server within a minute. A Unix socket has none of these options, and
// needs none.
void keep_alive(int socket) {
  const auto set = [&](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

Storage storage_of(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
      return Storage::integer;
    case MYSQL_TYPE_NEWDECIMAL:
      return field.decimals == 0 ? Storage::integer : Storage::real;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return Storage::real;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_JSON:
      return Storage::text;
    default:
      return field.charsetnr == binary_charset ? Storage::blob : Storage::text;
  }
}

// With `take_part`, only the rows after the last full part are returned.
Rows fetch_all(MYSQL_RES* result, const TakeRows& take_part = {}) {
  const unsigned width = mysql_num_fields(result);
  std::vector<Storage> storage;
  storage.reserve(width);
  for (unsigned i = 0; i < width; ++i) {
    storage.push_back(storage_of(*mysql_fetch_field_direct(result, i)));
  }
  Rows rows(width);
  while (MYSQL_ROW row = mysql_fetch_row(result)) {
    const unsigned long* lengths = mysql_fetch_lengths(result);
    for (unsigned i = 0; i < width; ++i) {
      rows.add(row[i] == nullptr ? Cell{} : Cell{storage[i], {row[i], lengths[i]}});
    }
    if (take_part && rows.is_full_part()) take_part(std::exchange(rows, Rows(width)));
  }
  return rows;
}

// Runs a query without throwing. Nothing if it fails.
std::optional<Rows> try_query(MYSQL* handle, const std::string& text) {
  if (mysql_real_query(handle, text.data(), text.size()) != 0) return std::nullopt;
  const Result result(mysql_store_result(handle), mysql_free_result);
  return result ? std::optional(fetch_all(result.get())) : std::nullopt;
}

bool is_silence(unsigned code) {
  return code == CR_SERVER_LOST || code == CR_SERVER_LOST_EXTENDED || code == CR_SERVER_GONE_ERROR;
}

// Asks, on a second connection, whether the server is still running the statement of connection
// `id`. A refused login also counts as yes, and so does an answer from a server other than
// `server`. That name is empty if a proxy hides the connection's true ID.
bool is_working(const Options& options, unsigned long id, const std::string& server) {
  const std::unique_ptr<MYSQL, decltype(&mysql_close)> handle(mysql_init(nullptr), mysql_close);
  if (!handle) return true;
  try {
    log_in(handle.get(), options);
  } catch (const Failure&) {
    return !is_silence(mysql_errno(handle.get()));
  }
  const std::optional<Rows> row =
      try_query(handle.get(), fmt::format("SELECT {}, count(*) FROM information_schema.processlist"
                                          " WHERE id = {} AND command <> 'Sleep'",
                                          server_name, id));
  if (!row) return !is_silence(mysql_errno(handle.get()));
  return row->size() != 1 || row->at(0, 0).bytes != server || row->at(0, 1).bytes != "0";
}

}  // namespace

void Session::Close::operator()(st_mysql* handle) const {
  mysql_close(handle);
}

Session::Session(const Options& options) {
  static std::once_flag library;
  std::call_once(library, [] { mysql_library_init(0, nullptr, nullptr); });
  handle_.reset(mysql_init(nullptr));
  if (!handle_) throw std::bad_alloc();
  log_in(handle_.get(), options);
  const unsigned long oldest = maker() == Maker::mariadb ? oldest_mariadb : oldest_oracle;
  if (mysql_get_server_version(handle_.get()) < oldest) {
    throw Failure(Cause::other,
                  fmt::format("the server is version {}", mysql_get_server_info(handle_.get())),
                  "Sexton needs MariaDB 10.6 or MySQL 8.0.20, or later");
  }
  // The handshake's character set can be overridden by the server's own settings.
  send("SET NAMES utf8mb4, sql_select_limit = 1000");
  watch(options);
  set_up();
}

void Session::watch(const Options& options) {
  MYSQL* handle = handle_.get();
  keep_alive(mysql_get_socket(handle));
  const unsigned long id = mysql_thread_id(handle);
  const Rows own = query(
      Sql("SELECT CURRENT_USER(), CONNECTION_ID(), {}", Sql::trusted(std::string(server_name))));
  account_ = own.at(0, 0).bytes;
  const std::string server(own.at(0, 1).bytes == std::to_string(id) ? own.at(0, 2).bytes : "");
  watchdog_ = std::make_unique<Watchdog>(handle, options.read_timeout_s, [options, id, server] {
    return is_working(options, id, server);
  });
}

void Session::set_up() {
  std::string names = "'max_allowed_packet'";
  for (const auto& [name, value] : session_variables) names += fmt::format(", '{}'", name);
  const Rows present =
      query(Sql("SHOW SESSION VARIABLES WHERE Variable_name IN ({})", Sql::trusted(names)));
  std::vector<Sql> settings;
  for (std::size_t row = 0; row < present.size(); ++row) {
    const auto found = session_variables.find(present.at(row, 0).bytes);
    if (found == session_variables.end()) {
      max_packet_ = static_cast<std::size_t>(present.at(row, 1).integer());
    } else {
      settings.push_back(Sql::trusted(fmt::format("{} = {}", found->first, found->second)));
    }
  }
  send("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  execute(Sql("SET SESSION {}", join(settings)));
}

Maker Session::maker() const {
  return mariadb_connection(handle_.get()) != 0 ? Maker::mariadb : Maker::oracle;
}

void Session::begin(const TransactionOptions& options) {
  // A rollback that failed must not be turned into a commit by the next START TRANSACTION.
  if (std::exchange(aborted_, false)) send("ROLLBACK");
  // A failure may have come between turning the checks off for a cycle and turning them on.
  if (rolled_back_) send("SET foreign_key_checks = 1");
  rolled_back_ = false;
  const std::int64_t wait_s =
      std::max<std::int64_t>(1, std::chrono::ceil<std::chrono::seconds>(options.lock_wait).count());
  if (wait_s != lock_wait_s_) {
    send(fmt::format("SET innodb_lock_wait_timeout = {0}, lock_wait_timeout = {0}", wait_s));
    lock_wait_s_ = wait_s;
  }
  set_read_only(options.read_only);
  if (!options.snapshot_of.empty()) {
    send("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    return send("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }
  send(read_only_ ? "START TRANSACTION READ ONLY" : "START TRANSACTION");
}

// A schema change commits the open transaction and then runs, so only the session's mode stops it.
void Session::set_read_only(bool read_only) {
  if (read_only == read_only_) return;
  send(read_only ? "SET SESSION TRANSACTION READ ONLY" : "SET SESSION TRANSACTION READ WRITE");
  read_only_ = read_only;
}

void Session::commit() {
  send("COMMIT");
}

void Session::rollback() noexcept {
  count_own_statement();
  aborted_ = mysql_rollback(handle_.get()) != 0;
  rolled_back_ = !read_only_;
}

Rows Session::query(const Sql& statement) {
  send(render(statement));
  if (mysql_field_count(handle_.get()) == 0) return Rows();
  const Result result(mysql_use_result(handle_.get()), mysql_free_result);
  if (!result) fail();
  Rows rows = fetch_all(result.get());
  if (mysql_errno(handle_.get()) != 0) fail();
  return rows;
}

void Session::stream(const Sql& statement, const TakeRows& take) {
  send(render(statement));
  const Result result(mysql_use_result(handle_.get()), mysql_free_result);
  if (!result) fail();
  const Rows rest = fetch_all(result.get(), take);
  if (mysql_errno(handle_.get()) != 0) fail();
  if (!rest.empty()) take(rest);
}

std::int64_t Session::execute(const Sql& statement) {
  const Rows rows = query(statement);
  if (mysql_field_count(handle_.get()) != 0) return static_cast<std::int64_t>(rows.size());
  return static_cast<std::int64_t>(mysql_affected_rows(handle_.get()));
}

Rows Session::show(const Sql& statement, const std::vector<std::string_view>& columns) {
  send(render(statement));
  const Result result(mysql_store_result(handle_.get()), mysql_free_result);
  if (!result) fail();
  const Rows all = fetch_all(result.get());
  const std::span fields(mysql_fetch_fields(result.get()), all.width());
  Rows rows(columns.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    for (const std::string_view name : columns) {
      const auto field = std::ranges::find(fields, name, &MYSQL_FIELD::name);
      if (field == fields.end()) throw Failure(Cause::other, fmt::format("no column {}", name));
      rows.add(all.at(row, static_cast<std::size_t>(field - fields.begin())));
    }
  }
  return rows;
}

void Session::rehearse(const Sql& statement) {
  const std::string text = render(statement);
  check_size(text);
  // A read-only transaction refuses even to prepare a write, and loses nothing by starting again.
  const bool read_only = read_only_;
  if (read_only) send("ROLLBACK");
  set_read_only(false);
  const std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> prepared(
      mysql_stmt_init(handle_.get()), mysql_stmt_close);
  if (!prepared) fail();
  MYSQL_STMT* handle = prepared.get();
  const bool refused = mysql_stmt_prepare(handle, text.data(), text.size()) != 0;
  const unsigned code = mysql_stmt_errno(handle);
  const std::string state = mysql_stmt_sqlstate(handle);
  const std::string message = mysql_stmt_error(handle);
  set_read_only(read_only);
  if (read_only) send("START TRANSACTION READ ONLY");
  if (refused) throw failure(code, state, message);
  if (mysql_stmt_param_count(handle) != 0) {
    throw Failure(Cause::invalid, "a ? stands where a value should be");
  }
}

void Session::send(std::string_view text) {
  if (aborted_) throw Failure(Cause::contended, "the transaction was rolled back");
  check_size(text);
  count_own_statement();
  if (mysql_real_query(handle_.get(), text.data(), text.size()) != 0) fail();
}

// The server would close the connection, which would look like a transient fault.
void Session::check_size(std::string_view text) const {
  if (text.size() + 1 < max_packet_) return;
  throw Failure(Cause::other,
                fmt::format("a statement of {} bytes is over the server's max_allowed_packet of {}",
                            text.size(), max_packet_),
                "raise max_allowed_packet, or lower --batch-size");
}

void Session::fail() {
  MYSQL* handle = handle_.get();
  const unsigned code = mysql_errno(handle);
  aborted_ = code == ER_LOCK_DEADLOCK || code == ER_LOCK_WAIT_TIMEOUT || code == ER_CHECKREAD ||
             code == ER_LOCK_TABLE_FULL;
  if (watchdog_ && watchdog_->has_given_up())
    throw Failure(Cause::disconnected, "the server has stopped answering");
  const std::string state = mysql_sqlstate(handle);
  const std::string message = mysql_error(handle);
  throw failure(code, state,
                without_row_content(code, state, message, [&] { return trigger_sources(); }));
}

// A refusal undoes only its own statement, so the connection can still be asked.
const std::string& Session::trigger_sources() {
  if (trigger_sources_) return *trigger_sources_;
  const Rows sources =
      try_query(handle_.get(),
                "SELECT action_statement FROM information_schema.triggers"
                " WHERE trigger_schema = DATABASE() UNION ALL SELECT routine_definition"
                " FROM information_schema.routines WHERE routine_schema = DATABASE()")
          .value_or(Rows());
  std::string all;
  for (std::size_t row = 0; row < sources.size(); ++row) all += sources.at(row, 0).bytes;
  return trigger_sources_.emplace(std::move(all));
}

}  // namespace sexton::sql::mysql
