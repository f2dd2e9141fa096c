#include "sqlite/database.h"

#include <sqlite3.h>

#include <array>
#include <charconv>
#include <utility>

#include "sql/connection.h"
#include "sql/error_text.h"
#include "sqlite/key_table.h"

namespace sexton::sql::sqlite {
namespace {

Cause cause_of(int code) {
  if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY ||
      code == SQLITE_CONSTRAINT_ROWID) {
    return Cause::duplicate;
  }
  switch (code & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
      return Cause::contended;
    case SQLITE_CONSTRAINT:
      return Cause::rejected;
    case SQLITE_READONLY:
    case SQLITE_PERM:
    case SQLITE_CANTOPEN:
      return Cause::denied;
    case SQLITE_ERROR:
    case SQLITE_MISMATCH:
    case SQLITE_NOTADB:
      return Cause::invalid;
    default:
      return Cause::other;
  }
}

Failure last_failure(sqlite3* db) {
  const int code = sqlite3_extended_errcode(db);
  if (code == SQLITE_READONLY_ROLLBACK) {
    return {Cause::denied, "a crashed writer left a journal, which a reader cannot roll back",
            "open the file once for writing, with any program"};
  }
  return {cause_of(code), sqlite3_errmsg(db)};
}

std::string trigger_sources(sqlite3* db) {
  std::string sources;
  const auto add = [](void* all, int /*width*/, char** values, char** /*names*/) {
    *static_cast<std::string*>(all) += values[0];
    return 0;
  };
  sqlite3_exec(db, "SELECT sql FROM sqlite_schema WHERE type = 'trigger'", add, &sources, nullptr);
  return sources;
}

// For a statement that has run on rows. A constraint's message holds only names, but a function's
// can quote its argument, and from SQLite 3.47 on RAISE takes any expression.
Failure failure_on_rows(sqlite3* db) {
  const int code = sqlite3_extended_errcode(db);
  Failure failure = last_failure(db);
  const std::string_view message = failure.what();
  if (code == SQLITE_CONSTRAINT_TRIGGER && message != "FOREIGN KEY constraint failed" &&
      !is_fixed_message(message, trigger_sources(db))) {
    return {failure.cause(), withheld_message("a trigger")};
  }
  if (code != SQLITE_ERROR || message.starts_with("no such table")) return failure;
  return {failure.cause(), before_values(message)};
}

void expect_ok(sqlite3* db, int status) {
  if (status != SQLITE_OK) throw last_failure(db);
}

void allow(sqlite3* db, int feature, bool allowed) {
  sqlite3_db_config(db, feature, allowed ? 1 : 0, nullptr);
}

class Parameters final : public Renderer {
 public:
  // An unknown name in backticks is always an error; in double quotes it can become a string.
  void identifier(std::string_view name, std::string& out) override {
    append_quoted(name, '`', out);
  }
  void value(Cell cell, std::string& out) override {
    cells.push_back(cell);
    out += '?';
  }

  std::vector<Cell> cells;
};

// A prepared statement. The Sql must outlive it.
class Statement {
 public:
  Statement(sqlite3* db, const Sql& sql) : db_(db) {
    Parameters parameters;
    compile(sql.render(parameters));
    const auto wanted = static_cast<std::size_t>(sqlite3_bind_parameter_count(handle_.get()));
    if (wanted != parameters.cells.size()) {
      throw Failure(Cause::invalid, "a condition cannot hold a parameter");
    }
    int number = 0;
    for (const Cell cell : parameters.cells) expect_ok(db_, bind(++number, cell));
  }

  int width() const { return sqlite3_column_count(handle_.get()); }

  bool next() {
    const int status = sqlite3_step(handle_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) throw failure_on_rows(db_);
    return status == SQLITE_ROW;
  }

  // Runs the statement again, with the cells of one row as its values.
  void run_with(const Rows& rows, std::size_t row) {
    sqlite3_reset(handle_.get());
    for (std::size_t i = 0; i < rows.width(); ++i)
      expect_ok(db_, bind(int(i) + 1, rows.at(row, i)));
    next();
  }

  // Valid until the next call.
  Cell at(int column) {
    sqlite3_stmt* row = handle_.get();
    switch (sqlite3_column_type(row, column)) {
      case SQLITE_INTEGER:
        return {Storage::integer, spell(sqlite3_column_int64(row, column))};
      case SQLITE_FLOAT:
        return {Storage::real, spell(sqlite3_column_double(row, column))};
      case SQLITE_TEXT:
        return {Storage::text, bytes(sqlite3_column_text(row, column), column)};
      case SQLITE_BLOB:
        return {Storage::blob, bytes(sqlite3_column_blob(row, column), column)};
      default:
        return {};
    }
  }

 private:
  // SQLite reads a misspelt "column" as a string unless told not to. The database's own triggers
  // may rely on that, so it is allowed once the statement has proved sound without them.
  void compile(const std::string& text) {
    allow(db_, SQLITE_DBCONFIG_DQS_DML, false);
    if (prepare(text)) return;
    allow(db_, SQLITE_DBCONFIG_ENABLE_TRIGGER, false);
    const bool sound = prepare(text);
    allow(db_, SQLITE_DBCONFIG_ENABLE_TRIGGER, true);
    if (!sound) throw last_failure(db_);
    allow(db_, SQLITE_DBCONFIG_DQS_DML, true);
    if (!prepare(text)) throw last_failure(db_);
  }

  bool prepare(const std::string& text) {
    handle_.reset();
    sqlite3_stmt* compiled = nullptr;
    const char* rest = nullptr;
    if (sqlite3_prepare_v2(db_, text.c_str(), -1, &compiled, &rest) != SQLITE_OK) return false;
    handle_.reset(compiled);
    if (compiled == nullptr || rest != text.c_str() + text.size()) {
      throw Failure(Cause::invalid, "the SQL must be exactly one statement");
    }
    return true;
  }

  int bind(int number, Cell cell) {
    sqlite3_stmt* target = handle_.get();
    const char* data = cell.bytes.empty() ? "" : cell.bytes.data();
    const std::size_t size = cell.bytes.size();
    switch (cell.storage) {
      case Storage::integer:
        return sqlite3_bind_int64(target, number, cell.integer());
      case Storage::real:
        return sqlite3_bind_double(target, number, cell.real());
      case Storage::text:
        return sqlite3_bind_text64(target, number, data, size, SQLITE_STATIC, SQLITE_UTF8);
      case Storage::blob:
        return sqlite3_bind_blob64(target, number, data, size, SQLITE_STATIC);
      default:
        return sqlite3_bind_null(target, number);
    }
  }

  template <typename Number>
  std::string_view spell(Number number) {
    char* begin = digits_.data();
    return {begin, std::to_chars(begin, begin + digits_.size(), number).ptr};
  }

  std::string_view bytes(const void* data, int column) const {
    const auto size = static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column));
    return {static_cast<const char*>(data), size};
  }

  sqlite3* db_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
  std::array<char, 32> digits_{};
};

// sexton_time(value, offset), as Dialect::text_time describes it.
void text_time(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) != SQLITE_TEXT) return;
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(arguments[0]));
  const std::optional<IsoTime> time = parse_iso_time({text, size});
  if (!time) return;
  const Duration offset = time->offset.value_or(Duration(sqlite3_value_int64(arguments[1])));
  sqlite3_result_int64(context, (time->civil - offset).time_since_epoch().count());
}

int flags_for(Database::Access access) {
  if (access == Database::Access::read) return SQLITE_OPEN_READONLY;
  return SQLITE_OPEN_READWRITE | (access == Database::Access::create ? SQLITE_OPEN_CREATE : 0);
}

}  // namespace

Database::Database(const std::string& path, Access access) : handle_(nullptr, sqlite3_close_v2) {
  sqlite3* db = nullptr;
  const int flags = flags_for(access) | SQLITE_OPEN_NOMUTEX;
  const int status = sqlite3_open_v2(path.c_str(), &db, flags, nullptr);
  handle_.reset(db);
  expect_ok(db, status);
  expect_ok(db, add_key_table(db));
  expect_ok(db, sqlite3_create_function(db, "sexton_time", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                        nullptr, text_time, nullptr, nullptr));
  const auto note_length = [](void* length, sqlite3* /*db*/, const char* /*name*/, int pages) {
    *static_cast<int*>(length) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(db, note_length, &log_pages_);
}

void Database::run(Pattern script) {
  const std::string text(script.text);
  expect_ok(handle_.get(), sqlite3_exec(handle_.get(), text.c_str(), nullptr, nullptr, nullptr));
}

Rows Database::query(const Sql& statement) {
  Statement running(handle_.get(), statement);
  const int width = running.width();
  Rows rows(static_cast<std::size_t>(width));
  while (running.next()) {
    for (int column = 0; column < width; ++column) rows.add(running.at(column));
  }
  return rows;
}

void Database::stream(const Sql& statement, const TakeRows& take) {
  Statement running(handle_.get(), statement);
  const int width = running.width();
  Rows rows(width);
  while (running.next()) {
    for (int column = 0; column < width; ++column) rows.add(running.at(column));
    if (rows.is_full_part()) take(std::exchange(rows, Rows(width)));
  }
  if (!rows.empty()) take(rows);
}

std::int64_t Database::execute(const Sql& statement) {
  const std::int64_t before = sqlite3_total_changes64(handle_.get());
  Statement running(handle_.get(), statement);
  std::int64_t returned = 0;
  while (running.next()) ++returned;
  // A statement that changes no row leaves the count of the last one that did.
  const bool changed = sqlite3_total_changes64(handle_.get()) != before;
  return changed ? sqlite3_changes64(handle_.get()) : returned;
}

void Database::insert(const Sql& table, const Sql& columns, const Rows& rows) {
  const std::vector<Sql> values(rows.width(), Sql(Value::integer(0)));
  const Sql insertion("INSERT INTO {} ({}) VALUES ({})", table, columns, join(values));
  Statement prepared(handle_.get(), insertion);
  for (std::size_t row = 0; row < rows.size(); ++row) prepared.run_with(rows, row);
}

void Database::check(const Sql& statement) {
  const Statement compiled(handle_.get(), statement);
}

std::string Database::collation(const std::string& table, const std::string& column) {
  const char* name = nullptr;
  expect_ok(handle_.get(),
            sqlite3_table_column_metadata(handle_.get(), "main", table.c_str(), column.c_str(),
                                          nullptr, &name, nullptr, nullptr, nullptr));
  return name;
}

void Database::wait_for_locks(Duration limit) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  sqlite3_busy_timeout(handle_.get(), static_cast<int>(milliseconds));
}

bool Database::empty_log() noexcept {
  return sqlite3_wal_checkpoint_v2(handle_.get(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                   nullptr) == SQLITE_OK;
}

// A checkpoint reports the log's length at its start, so it takes a second one to see new pages.
bool Database::checkpoint() noexcept {
  constexpr int long_log = 1000;  // SQLite's default for its automatic checkpoints
  const int own_pages = std::exchange(log_pages_, 0);
  if (own_pages < long_log) return false;
  sqlite3_wal_checkpoint(handle_.get(), "main");
  int pages = 0;
  sqlite3_wal_checkpoint_v2(handle_.get(), "main", SQLITE_CHECKPOINT_PASSIVE, &pages, nullptr);
  return pages != own_pages;
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(handle_.get()) == 0;
}

void Database::rollback() noexcept {
  if (in_transaction()) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace sexton::sql::sqlite
