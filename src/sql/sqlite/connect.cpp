#include "sql/sqlite/connect.h"

#include <algorithm>

#include "sql/sqlite/database.h"
#include "sql/sqlite/dialect.h"
#include "sql/sqlite/inspector.h"

namespace sexton::sql::sqlite {
namespace {

// A reader that waits holds nothing, so it can sit out another program's commit.
constexpr Duration reader_wait = std::chrono::seconds(5);

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::string& path, Database::Access access, Pattern settings)
      : db_(path, access), inspector_(make_inspector(db_)) {
    db_.wait_for_locks(reader_wait);
    db_.run(settings);
  }

  void begin(const TransactionOptions& options) override {
    ensure(!open_, "transactions do not nest");
    if (options.read_only) {
      db_.wait_for_locks(std::max(options.lock_wait, reader_wait));
      db_.run("PRAGMA query_only = on; PRAGMA foreign_keys = off; BEGIN");
    } else if (options.keys_handled) {
      db_.wait_for_locks(options.lock_wait);
      db_.run("PRAGMA query_only = off; PRAGMA foreign_keys = off; BEGIN IMMEDIATE");
    } else {
      db_.wait_for_locks(options.lock_wait);
      db_.run(
          "PRAGMA query_only = off; PRAGMA foreign_keys = on; BEGIN IMMEDIATE;"
          "PRAGMA defer_foreign_keys = on");
    }
    open_ = true;
  }

  void commit() override {
    expect_transaction();
    db_.run("COMMIT");
    open_ = false;
  }

  void rollback() noexcept override {
    db_.rollback();
    open_ = false;
  }

  Rows query(const Sql& statement) override {
    expect_transaction();
    return db_.query(statement);
  }

  std::int64_t execute(const Sql& statement) override {
    expect_transaction();
    return db_.execute(statement);
  }

  const Dialect& dialect() const override { return sqlite::dialect(); }
  Inspector& inspector() override { return *inspector_; }
  Vacuum* vacuum() override { return nullptr; }

 private:
  // After a trigger's RAISE(ROLLBACK) or a full disk, each statement would commit by itself.
  void expect_transaction() const {
    if (open_ && !db_.in_transaction()) {
      throw Failure(Cause::other, "an earlier error has rolled the transaction back");
    }
  }

  Database db_;
  std::unique_ptr<Inspector> inspector_;
  bool open_ = false;
};

// Absolute, so that SQLite takes no name for a URI or for a database in memory.
std::filesystem::path path_of(const Url& url) {
  const std::string path = url.text.substr(url.text.find(':') + 1);
  if (path.empty()) throw url.place.error("the URL names no file", "write sqlite:PATH");
  return std::filesystem::absolute(url.base / path);
}

}  // namespace

std::string describe(const Url& url) {
  return "sqlite:" + path_of(url).lexically_normal().string();
}

std::unique_ptr<Connection> connect(const Url& url, bool read_only) {
  const std::string path = path_of(url).string();
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    throw url.place.error("cannot open " + path + ": " + (error ? error.message() : "not a file"),
                          "Sexton never creates a database; check the path");
  }
  try {
    // With 32 MB, a batch's pages stay in memory, and readers are kept out only while it commits.
    return std::make_unique<SqliteConnection>(
        path, read_only ? Database::Access::read : Database::Access::write,
        Pattern("PRAGMA cache_size = -32000; SELECT count(*) FROM sqlite_schema"));
  } catch (const Failure& failure) {
    const std::string message = "cannot open " + path + ": " + failure.what();
    if (failure.cause() == Cause::invalid) throw url.place.error(message);
    throw Failure(failure.cause(), message, failure.hint());
  }
}

std::unique_ptr<Connection> open_scratch() {
  return std::make_unique<SqliteConnection>(
      "", Database::Access::create,
      Pattern("PRAGMA cache_size = -8000; PRAGMA secure_delete = off"));
}

}  // namespace sexton::sql::sqlite
