#include "postgres/connect.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "postgres/dialect.h"
#include "postgres/inspector.h"
#include "postgres/layout.h"
#include "postgres/server_load.h"
#include "postgres/session.h"
#include "postgres/vacuum.h"

namespace sexton::sql::postgres {
namespace {

// A reader waits only for a schema change and holds no row locks, so it can wait longer.
constexpr Duration reader_wait = std::chrono::seconds(5);

constexpr std::string_view common_settings =
    // Values mean the same whatever the database's or the role's own settings are.
    "SET LOCAL TimeZone = 'UTC';"
    "SET LOCAL DateStyle = 'ISO';"
    "SET LOCAL IntervalStyle = 'postgres';"
    "SET LOCAL extra_float_digits = 3;"
    "SET LOCAL bytea_output = 'hex';"
    "SET LOCAL xmloption = 'content';"
    "SET LOCAL standard_conforming_strings = on;"
    // A policy that would hide rows makes the statement fail instead.
    "SET LOCAL row_security = off;"
    // Compiling costs more than it saves on statements that run once.
    "SET LOCAL jit = off;"
    // An exact bitmap takes some 64 bytes a page, and a batch may touch 250,000 pages.
    "SET LOCAL work_mem = '32MB';"
    // At the default, the planner takes every key for a random read and scans a table of millions
    // of rows for each batch. At this cost it scans only if the batch is a good share of the table.
    "SET LOCAL cpu_tuple_cost = 0.25;"
    // Parallel workers would take cores from the application.
    "SET LOCAL max_parallel_workers_per_gather = 0;";

// If Sexton's machine freezes or vanishes in the middle of a batch, the server frees its row locks.
constexpr std::string_view abandonment_limit =
    "SELECT set_config('idle_in_transaction_session_timeout', '60s', true)"
    " WHERE current_setting('idle_in_transaction_session_timeout') = '0';";

// The limit is never set to zero, which would mean no limit.
std::string set_limit(const std::string& name, Duration limit) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  return "SET LOCAL " + name + " = " + std::to_string(std::max<std::int64_t>(milliseconds, 1)) +
         ";";
}

// The statement never says READ WRITE, which would override a role's default_transaction_read_only.
std::string opening(const TransactionOptions& options) {
  std::string script = "BEGIN ISOLATION LEVEL ";
  script += options.snapshot_of.empty() ? "READ COMMITTED" : "REPEATABLE READ";
  script += options.read_only ? " READ ONLY;" : ";";
  script += common_settings;
  if (!options.read_only) script += abandonment_limit;
  script += set_limit("lock_timeout", options.read_only ? std::max(options.lock_wait, reader_wait)
                                                        : options.lock_wait);
  if (options.statement_limit > Duration::zero()) {
    script += set_limit("statement_timeout", options.statement_limit);
  }
  return script;
}

// A bare `=` finds an extension's own equality, such as citext's, only on the search path. Without
// it, values that a foreign key takes for equal would be compared as text.
std::string path_with_operators(Session& session) {
  const Rows row = session.query(
      Sql("SELECT quote_literal(string_agg(', ' || quote_ident(nspname), '')) FROM pg_namespace n"
          " WHERE nspname <> ALL (current_schemas(true)) AND has_schema_privilege(oid, 'USAGE')"
          " AND EXISTS (SELECT FROM pg_extension WHERE extnamespace = n.oid)"
          " AND EXISTS (SELECT FROM pg_operator WHERE oprnamespace = n.oid AND oprname = '=')"));
  if (row.at(0, 0).is_null()) return {};
  return "SELECT set_config('search_path', coalesce(nullif(current_setting('search_path'), ''), "
         "'pg_catalog') || " +
         std::string(row.at(0, 0).bytes) + ", true);";
}

// COPY takes an empty field for NULL, and a quoted one for text.
std::string csv_of(const Rows& rows) {
  std::string csv;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < rows.width(); ++i) {
      const Cell cell = rows.at(row, i);
      if (cell.storage == Storage::blob) {
        csv.append("\\x").append(absl::BytesToHexString({cell.bytes.data(), cell.bytes.size()}));
      } else if (!cell.is_null()) {
        append_quoted(cell.bytes, '"', csv);
      }
      csv += i + 1 < rows.width() ? ',' : '\n';
    }
  }
  return csv;
}

class PostgresConnection final : public Connection {
 public:
  explicit PostgresConnection(const Url& url)
      : session_(url),
        dialect_(make_dialect(session_.version(), session_.role())),
        inspector_(make_inspector(session_, *dialect_)),
        vacuum_(make_vacuum(*this, session_)),
        layout_(make_layout(session_)) {
    if (session_.version() < 130000) throw url.place.error("Sexton needs PostgreSQL 13 or later");
    search_path_ = path_with_operators(session_);
    count_own_login();
  }

  void begin(const TransactionOptions& options) override {
    ensure(session_.state() == State::idle || session_.state() == State::lost,
           "transactions do not nest");
    count_own_transaction(options);
    try {
      open(options);
    } catch (const Failure& failure) {
      if (failure.cause() != Cause::disconnected) throw;
      // The loss of an idle connection shows only when the connection is next used.
      session_.reconnect();
      open(options);
    }
  }

  void commit() override {
    expect_transaction();
    session_.run("COMMIT");
  }

  void rollback() noexcept override { session_.rollback(); }

  Rows query(const Sql& statement) override {
    expect_transaction();
    return session_.query(statement);
  }

  void stream(const Sql& statement, const TakeRows& take) override {
    expect_transaction();
    session_.stream(statement, take);
  }

  std::int64_t execute(const Sql& statement) override {
    expect_transaction();
    return session_.execute(statement);
  }

  Piped pipeline(const std::vector<Sql>& changes, const Sql& check) override {
    expect_transaction();
    return session_.pipeline(changes, check);
  }

  bool load(const Sql& table, const Sql& columns, const Rows& rows) override {
    expect_transaction();
    const std::string csv = csv_of(rows);
    std::string_view rest = csv;
    session_.copy_in(Sql("COPY {} ({}) FROM STDIN (FORMAT csv)", table, columns), [&] {
      const std::string_view piece = rest.substr(0, 1 << 16);
      rest.remove_prefix(piece.size());
      return piece;
    });
    return true;
  }

  const Dialect& dialect() const override { return *dialect_; }
  Inspector& inspector() override { return *inspector_; }
  Vacuum* vacuum() override { return vacuum_.get(); }
  Layout* layout() override { return layout_.get(); }
  ServerLoad server_load() override { return read_server_load(*this, session_.version()); }

 private:
  using State = Session::State;

  // A snapshot would see a table as empty if it was truncated since, so the tables are locked
  // before the first query takes the snapshot.
  void open(const TransactionOptions& options) {
    try {
      if (options.snapshot_of.empty()) return session_.run(opening(options) + search_path_);
      session_.run(opening(options));
      session_.execute(Sql("LOCK TABLE {} IN ACCESS SHARE MODE", join(options.snapshot_of)));
      session_.run(search_path_ + "SELECT 1");
    } catch (const Failure&) {
      session_.rollback();
      throw;
    }
  }

  // The server answers a COMMIT after an error with success, though it has rolled back.
  void expect_transaction() const {
    const State state = session_.state();
    ensure(state != State::idle, "a statement runs inside a transaction");
    if (state == State::lost) throw Failure(Cause::disconnected, "the connection was lost");
    if (state == State::failed_transaction) {
      throw Failure(Cause::other, "an earlier error has rolled the transaction back");
    }
  }

  Session session_;
  std::unique_ptr<Dialect> dialect_;
  std::unique_ptr<Inspector> inspector_;
  std::unique_ptr<Vacuum> vacuum_;
  std::unique_ptr<Layout> layout_;
  std::string search_path_;
};

}  // namespace

std::unique_ptr<Connection> connect(const Url& url) {
  return std::make_unique<PostgresConnection>(url);
}

}  // namespace sexton::sql::postgres
