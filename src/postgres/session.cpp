#include "postgres/session.h"

#include <absl/strings/escaping.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <utility>

#include "postgres/failure.h"
#include "postgres/url.h"

namespace sexton::sql::postgres {
namespace {

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;
using Handle = std::unique_ptr<PGconn, void (*)(PGconn*)>;

// The built-in types' numbers never change.
constexpr Oid inferred_type = 0;
constexpr Oid bytea_type = 17;
constexpr Oid int8_type = 20;
constexpr Oid int2_type = 21;
constexpr Oid int4_type = 23;

constexpr std::size_t max_warnings = 8;
constexpr int stop_check_ms = 100;
constexpr const char* login_advice = "check the user, password, database and sslmode";

// libpq's parameters, in rising order of precedence.
class Settings {
 public:
  explicit Settings(const std::string& url) {
    add("fallback_application_name", "sexton");
    if (std::getenv("PGCONNECT_TIMEOUT") == nullptr) add("connect_timeout", "10");
    // Keepalives detect a lost server within a minute.
    add("keepalives_idle", "30");
    add("keepalives_interval", "10");
    add("keepalives_count", "3");
    add("tcp_user_timeout", "60000");
    add("dbname", url.c_str());
    add("client_encoding", "UTF8");
  }

  void add(const char* name, const char* value) {
    names_.insert(names_.end() - 1, name);
    values_.insert(values_.end() - 1, value);
  }

  PGconn* connect() const { return PQconnectdbParams(names_.data(), values_.data(), 1); }
  PGPing ping() const { return PQpingParams(names_.data(), values_.data(), 1); }

 private:
  std::vector<const char*> names_{nullptr};
  std::vector<const char*> values_{nullptr};
};

// A statement's text and parameters, as libpq takes them.
class Request final : public Renderer {
 public:
  explicit Request(const Sql& statement) { text_ = statement.render(*this); }

  void identifier(std::string_view name, std::string& out) override {
    append_quoted(name, '"', out);
  }

  void value(Cell cell, std::string& out) override {
    const bool binary = cell.storage == Storage::blob;
    if (!binary && cell.bytes.find('\0') != std::string_view::npos) {
      throw Failure(Cause::invalid, "PostgreSQL's text cannot hold a zero byte");
    }
    const Oid plain_type = cell.storage == Storage::integer ? int8_type : inferred_type;
    types_.push_back(binary ? bytea_type : plain_type);
    // A Value is a std::string, so its bytes end with the zero that libpq looks for.
    values_.push_back(cell.is_null() ? nullptr : cell.bytes.data());
    lengths_.push_back(static_cast<int>(cell.bytes.size()));
    formats_.push_back(binary ? 1 : 0);
    out += '$' + std::to_string(values_.size());
  }

  template <typename Function>
  auto send(Function function, PGconn* connection) const {
    return function(connection, text_.c_str(), static_cast<int>(values_.size()), types_.data(),
                    values_.data(), lengths_.data(), formats_.data(), 0);
  }

 private:
  std::vector<Oid> types_;
  std::vector<const char*> values_;
  std::vector<int> lengths_;
  std::vector<int> formats_;
  std::string text_;
};

// Returns the next result of a statement that was sent asynchronously.
Result next_result(PGconn* connection) {
  Result result(PQgetResult(connection), PQclear);
  while (PGresult* extra = PQgetResult(connection)) PQclear(extra);
  return result;
}

std::int64_t matched_by(const Result& result) {
  const Cell count{Storage::integer, PQcmdTuples(result.get())};
  return count.bytes.empty() ? 0 : count.integer();
}

Storage storage_of(Oid type) {
  if (type == int2_type || type == int4_type || type == int8_type) return Storage::integer;
  return type == bytea_type ? Storage::blob : Storage::text;
}

std::vector<Storage> storages_of(const PGresult* result) {
  std::vector<Storage> storages(PQnfields(result));
  for (int i = 0; i < std::ssize(storages); ++i) storages[i] = storage_of(PQftype(result, i));
  return storages;
}

void add_rows(const PGresult* result, const std::vector<Storage>& storages, Rows& rows) {
  const int width = int(storages.size());
  for (int row = 0, count = PQntuples(result); row < count; ++row) {
    for (int i = 0; i < width; ++i) {
      const char* text = PQgetvalue(result, row, i);
      const auto size = static_cast<std::size_t>(PQgetlength(result, row, i));
      if (size == 0 && PQgetisnull(result, row, i) != 0) {
        rows.add({});
      } else if (storages[i] == Storage::blob) {
        rows.add({Storage::blob, absl::HexStringToBytes({text + 2, size - 2})});  // after the `\x`
      } else {
        rows.add({storages[i], {text, size}});
      }
    }
  }
}

Rows rows_of(const PGresult* result) {
  Rows rows(PQnfields(result));
  add_rows(result, storages_of(result), rows);
  return rows;
}

void keep_warning(void* list, const PGresult* notice) {
  auto& warnings = *static_cast<std::vector<std::string>*>(list);
  const char* severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
  const char* message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
  const bool is_warning = severity != nullptr && std::string_view(severity) == "WARNING";
  if (is_warning && message != nullptr && warnings.size() < max_warnings)
    warnings.emplace_back(message);
}

void cancel(PGconn* connection) {
  const std::unique_ptr<PGcancel, void (*)(PGcancel*)> request(PQgetCancel(connection),
                                                               PQfreeCancel);
  std::array<char, 256> error{};
  PQcancel(request.get(), error.data(), error.size());
}

// Called when a running server has refused a login. Returns a hint if the cause is temporary. libpq
// gives a login's SQLSTATE only in verbose messages, so this tries to log in again.
std::optional<std::string> passing_refusal(PGconn* refused, const std::string& url) {
  if (PQconnectionNeedsPassword(refused) != 0) return std::nullopt;
  PQsetErrorVerbosity(refused, PQERRORS_VERBOSE);
  PQreset(refused);
  if (PQstatus(refused) == CONNECTION_OK) return "try again";
  const std::string_view message = PQerrorMessage(refused);
  const auto has = [&](std::string_view text) { return message.find(text) != message.npos; };
  // PgBouncer has one SQLSTATE for all its refusals.
  if (has(" 53300: ") || has("no more connections allowed"))
    return "try again when a connection is free";
  if (has(" 57P03: ")) return "try again when the server has started";
  if (has(" 28P01: ") || has(" 28000: ")) return std::nullopt;
  Settings any_host(url);
  any_host.add("target_session_attrs", "any");
  const Handle other(any_host.connect(), PQfinish);
  if (PQstatus(other.get()) != CONNECTION_OK) return std::nullopt;
  return "no host meets target_session_attrs; try again when the failover has ended";
}

}  // namespace

Session::Session(const Url& url)
    : url_(url.text), description_(postgres::describe(url)), handle_(nullptr, PQfinish) {
  if (try_connect()) return;
  // A failed login carries no SQLSTATE, but a ping tells it from a server that is not up.
  Settings settings(url_);
  settings.add("connect_timeout", "2");
  const PGPing answer = settings.ping();
  if (answer == PQPING_NO_ATTEMPT) throw url.place.error(client_message(handle_.get()));
  if (answer != PQPING_OK) throw not_connected();
  const std::string refusal = client_message(handle_.get());
  const std::optional<std::string> advice = passing_refusal(handle_.get(), url_);
  if (!advice) throw Failure(Cause::denied, cannot_connect(refusal), login_advice);
  if (!try_connect()) throw Failure(Cause::disconnected, cannot_connect(refusal), *advice);
}

void Session::reconnect() {
  if (!try_connect()) throw not_connected();
}

bool Session::try_connect() {
  handle_.reset();
  handle_.reset(Settings(url_).connect());
  if (PQstatus(handle_.get()) != CONNECTION_OK) return false;
  PQsetNoticeReceiver(handle_.get(), keep_warning, &warnings_);
  return true;
}

std::string Session::cannot_connect(const std::string& why) const {
  return "cannot connect to " + description_ + ": " + why;
}

Failure Session::not_connected() const {
  return {Cause::disconnected, cannot_connect(client_message(handle_.get())),
          "check the host, port and sslmode, and that the server is up"};
}

// The failed transaction takes no more statements, so the sources come over a second connection.
const std::string& Session::trigger_sources() {
  if (trigger_sources_) return *trigger_sources_;
  const Handle other(Settings(url_).connect(), PQfinish);
  const Result all(PQexec(other.get(),
                          "SELECT string_agg(prosrc, ' ') FROM pg_catalog.pg_proc"
                          " WHERE prosrc ~* 'raise|assert|error'"),
                   PQclear);
  return trigger_sources_.emplace(PQntuples(all.get()) == 1 ? PQgetvalue(all.get(), 0, 0) : "");
}

Failure Session::failure(const pg_result* result) {
  return failure_of(handle_.get(), result, [this] { return trigger_sources(); });
}

Session::Result Session::checked(pg_result* raw) {
  Result result(raw, PQclear);
  const ExecStatusType status = PQresultStatus(raw);
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) throw failure(raw);
  return result;
}

Session::Result Session::last_result() {
  return checked(next_result(handle_.get()).release());
}

void Session::start_copy(const Sql& statement, int direction) {
  const Result result(Request(statement).send(PQexecParams, handle_.get()), PQclear);
  if (PQresultStatus(result.get()) != direction) throw failure(result.get());
}

int Session::version() const {
  return PQserverVersion(handle_.get());
}

std::string Session::role() const {
  return PQuser(handle_.get());
}

Session::State Session::state() const {
  switch (PQtransactionStatus(handle_.get())) {
    case PQTRANS_IDLE:
      return State::idle;
    case PQTRANS_INTRANS:
      return State::in_transaction;
    case PQTRANS_INERROR:
      return State::failed_transaction;
    default:
      return State::lost;
  }
}

void Session::run(const std::string& script) {
  checked(PQexec(handle_.get(), script.c_str()));
}

Rows Session::query(const Sql& statement) {
  PGconn* connection = handle_.get();
  return rows_of(checked(Request(statement).send(PQexecParams, connection)).get());
}

// If `take` throws, the connection is closed, since the rest of the rows may be many.
void Session::stream(const Sql& statement, const TakeRows& take) {
  PGconn* connection = handle_.get();
  if (Request(statement).send(PQsendQueryParams, connection) == 0) throw failure(nullptr);
  PQsetSingleRowMode(connection);
  Result result(PQgetResult(connection), PQclear);
  const std::vector<Storage> storages = storages_of(result.get());
  Rows rows(storages.size());
  try {
    while (PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE) {
      add_rows(result.get(), storages, rows);
      if (rows.is_full_part()) take(std::exchange(rows, Rows(storages.size())));
      result.reset(PQgetResult(connection));
    }
  } catch (...) {
    handle_.reset();
    throw;
  }
  next_result(connection);
  checked(result.release());
  if (!rows.empty()) take(rows);
}

std::int64_t Session::execute(const Sql& statement) {
  PGconn* connection = handle_.get();
  return matched_by(checked(Request(statement).send(PQexecParams, connection)));
}

// libpq reads while it waits to write, so a long request cannot deadlock with a long answer.
Piped Session::pipeline(const std::vector<Sql>& changes, const Sql& check) {
  PGconn* connection = handle_.get();
  std::deque<Request> requests(changes.begin(), changes.end());
  if (!check.empty()) requests.emplace_back(check);
  const auto send = [&](const Request& each) {
    return each.send(PQsendQueryParams, connection) != 0;
  };
  if (PQenterPipelineMode(connection) != 0 && std::ranges::all_of(requests, send) &&
      PQpipelineSync(connection) != 0) {
    std::vector<Result> results;
    while (results.size() < requests.size()) results.push_back(next_result(connection));
    const Result end(PQgetResult(connection), PQclear);
    if (PQresultStatus(end.get()) == PGRES_PIPELINE_SYNC && PQexitPipelineMode(connection) != 0) {
      Piped piped;
      for (std::size_t i = 0; i < changes.size(); ++i) {
        piped.matched.push_back(matched_by(checked(results[i].release())));
      }
      if (!check.empty()) piped.rows = rows_of(checked(results.back().release()).get());
      return piped;
    }
  }
  // The connection cannot be reused, because part of the pipeline may still be in flight.
  const std::string message = client_message(connection);
  handle_.reset();
  throw Failure(Cause::disconnected, message);
}

std::vector<std::string> Session::run_unless_stopped(const Sql& statement, const StopFlag& stop,
                                                     Duration limit) {
  PGconn* connection = handle_.get();
  const Duration started = system_clock().elapsed();
  warnings_.clear();
  if (Request(statement).send(PQsendQueryParams, connection) == 0) throw failure(nullptr);
  while (PQisBusy(connection) != 0) {
    pollfd socket{.fd = PQsocket(connection), .events = POLLIN};
    // The cancellation is sent again each time, because the server ignores one that arrives before
    // the statement.
    const bool is_over = stop || system_clock().elapsed() - started > limit;
    if (poll(&socket, 1, stop_check_ms) == 0 && is_over) cancel(connection);
    if (PQconsumeInput(connection) == 0) break;
  }
  last_result();
  return warnings_;
}

std::int64_t Session::copy_out(const Sql& statement,
                               const std::function<void(std::string_view)>& take) {
  PGconn* connection = handle_.get();
  start_copy(statement, PGRES_COPY_OUT);
  char* row = nullptr;
  for (int size = 0; (size = PQgetCopyData(connection, &row, 0)) > 0; PQfreemem(row)) {
    take({row, std::size_t(size)});
  }
  return matched_by(last_result());
}

std::int64_t Session::copy_in(const Sql& statement, const std::function<std::string_view()>& next) {
  PGconn* connection = handle_.get();
  start_copy(statement, PGRES_COPY_IN);
  for (std::string_view part = next(); !part.empty(); part = next()) {
    if (PQputCopyData(connection, part.data(), int(part.size())) != 1) {
      throw failure(nullptr);
    }
  }
  if (PQputCopyEnd(connection, nullptr) != 1) throw failure(nullptr);
  return matched_by(last_result());
}

void Session::rollback() noexcept {
  if (state() == State::idle || state() == State::lost) return;
  PQclear(PQexec(handle_.get(), "ROLLBACK"));
}

}  // namespace sexton::sql::postgres
