#include "sqlite/connect.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "sqlite/database.h"
#include "sqlite/dialect.h"
#include "sqlite/inspector.h"

namespace sexton::sql::sqlite {
namespace {

// A waiting reader holds no lock, so it can wait for another program's commit.
constexpr Duration reader_wait = std::chrono::seconds(5);

// A checkpoint keeps the application's writers out while it waits for readers.
constexpr Duration wipe_wait = std::chrono::milliseconds(500);
constexpr Duration closing_wait = std::chrono::milliseconds(100);

// The files whose log could not be emptied. Any connection of this process tries again when it next
// commits, as the agent's lease does every few seconds.
class UnwipedFiles {
 public:
  void set(const std::string& path, bool is_unwiped) {
    const std::scoped_lock lock(mutex_);
    paths_.erase(path);
    if (is_unwiped) paths_.insert(path);
  }

  bool has(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return paths_.contains(path);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> paths_;
};

UnwipedFiles& unwiped_files() {
  static UnwipedFiles files;
  return files;
}

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::string& path, Database::Access access, Pattern settings)
      : path_(path), db_(path, access), inspector_(make_inspector(db_)) {
    db_.wait_for_locks(reader_wait);
    db_.run(settings);
  }

  ~SqliteConnection() override { SqliteConnection::wipe_written(); }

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
    writes_ = !options.read_only;
    defers_checkpoint_ = options.defers_checkpoint;
  }

  void commit() override {
    expect_transaction();
    db_.run("COMMIT");
    open_ = false;
    has_written_ |= writes_;
    if (writes_ && unwiped_files().has(path_)) wipe(Duration::zero());
    if (!defers_checkpoint_) db_.checkpoint();
  }

  bool checkpoint() override { return db_.checkpoint(); }

  void rollback() noexcept override {
    db_.rollback();
    open_ = false;
  }

  Rows query(const Sql& statement) override {
    expect_transaction();
    return db_.query(statement);
  }

  void stream(const Sql& statement, const TakeRows& take) override {
    expect_transaction();
    db_.stream(statement, take);
  }

  std::int64_t execute(const Sql& statement) override {
    expect_transaction();
    return db_.execute(statement);
  }

  bool load(const Sql& table, const Sql& columns, const Rows& rows) override {
    expect_transaction();
    db_.insert(table, columns, rows);
    return true;
  }

  const Dialect& dialect() const override { return sqlite::dialect(); }
  Inspector& inspector() override { return *inspector_; }
  Vacuum* vacuum() override { return nullptr; }
  bool wipe_deleted() override { return wipe(wipe_wait); }

  void wipe_written() override {
    if (has_written_ && !open_) wipe(closing_wait);
  }

 private:
  // With secure_delete, a deleted row is left only in old versions of its pages: those in the log,
  // and those in the file that the log has yet to replace.
  bool wipe(Duration wait) {
    db_.wait_for_locks(wait);
    const bool is_wiped = db_.empty_log();
    unwiped_files().set(path_, !is_wiped);
    has_written_ = !is_wiped;
    return is_wiped;
  }

  // After a trigger's RAISE(ROLLBACK) or a full disk, each statement would commit by itself.
  void expect_transaction() const {
    if (open_ && !db_.in_transaction()) {
      throw Failure(Cause::other, "an earlier error has rolled the transaction back");
    }
  }

  std::string path_;
  Database db_;
  std::unique_ptr<Inspector> inspector_;
  bool open_ = false;
  bool writes_ = false;       // the open transaction may write
  bool has_written_ = false;  // since the last wipe
  bool defers_checkpoint_ = false;
};

// The path is made absolute, so that SQLite never takes it for a URI or an in-memory database.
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
        Pattern("PRAGMA cache_size = -32000; PRAGMA secure_delete = on;"
                " SELECT count(*) FROM sqlite_schema"));
  } catch (const Failure& failure) {
    const std::string message = "cannot open " + path + ": " + failure.what();
    if (failure.cause() == Cause::invalid) throw url.place.error(message);
    throw Failure(failure.cause(), message, failure.hint());
  }
}

// SQLite unlinks a temporary file as soon as it has opened it, so not even a crash leaves one.
std::unique_ptr<Connection> open_scratch() {
  return std::make_unique<SqliteConnection>(
      "", Database::Access::create,
      Pattern("PRAGMA cache_size = -8000; PRAGMA secure_delete = off"));
}

}  // namespace sexton::sql::sqlite
