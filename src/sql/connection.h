#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "sql/rows.h"
#include "sql/sql.h"

namespace sexton::sql {

class Dialect;
class Inspector;
class Layout;
class Vacuum;

// Why a statement failed, from the engine's error code.
enum class Cause {
  contended,     // lock wait ran out, deadlock, serialisation failure, busy
  disconnected,  // the connection is lost or the server is not up; a commit may have happened
  timed_out,     // the statement passed its time limit
  rejected,      // a constraint or a trigger's own error refused these rows
  duplicate,     // a unique key refused these rows
  denied,        // a missing privilege, row security, or a read-only database
  invalid,       // bad syntax, an unknown name, a value that does not fit its type
  other,
};

// An error from the database. Its kind follows from its cause: the first three causes are
// transient, `denied` is a usage error, and the others are failures.
class Failure : public Error {
 public:
  Failure(Cause cause, const std::string& message, std::string hint = {});
  Cause cause() const { return cause_; }

  // Whether a constraint or a trigger refused the statement.
  bool is_refusal() const { return cause_ == Cause::rejected || cause_ == Cause::duplicate; }

 private:
  Cause cause_;
};

struct TransactionOptions {
  bool read_only = false;

  // If a read-only transaction lists its tables here, every statement sees them as they were at one
  // moment.
  std::vector<Sql> snapshot_of{};

  // The default is below PostgreSQL's deadlock_timeout, so that in a deadlock Sexton's transaction
  // fails rather than the application's.
  Duration lock_wait = std::chrono::milliseconds(250);

  // Zero leaves the server's own limit. Ignored by engines whose deletes take a row limit.
  Duration statement_limit{};

  // The caller applies every foreign key's action itself and fires no trigger, so an engine whose
  // writers exclude each other may skip its own checks.
  bool keys_handled = false;

  // The caller calls Connection::checkpoint after the commit.
  bool defers_checkpoint = false;
};

using TakeRows = std::function<void(const Rows&)>;

// The results of Connection::pipeline.
struct Piped {
  std::vector<std::int64_t> matched;  // for each change
  Rows rows;
};

// How much other clients use a server. Each count starts anywhere, and rises with their work. It
// may also dip for a moment, because the server counts this process's own work late.
struct ServerLoad {
  std::int64_t requests = 0;  // transactions or statements, perhaps a second late
  std::int64_t writes = 0;    // writing transactions, if the engine counts those sooner

  // How many more connections the server, the database and the role allow.
  std::int64_t free_connections = std::numeric_limits<std::int64_t>::max();
};

// One connection, used by one thread at a time. Every method throws Failure.
//
// Statements run inside a transaction, at READ COMMITTED where the engine has it, with times in
// UTC, text in UTF-8, and values spelt so that they survive the round trip. No setting outlives the
// transaction where a pooler could pass it on.
class Connection {
 public:
  virtual ~Connection() = default;

  // Reconnects first if the connection was lost.
  virtual void begin(const TransactionOptions& options) = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;

  // Both take exactly one statement. `execute` returns the number of rows that the statement
  // matched, not counting those that triggers and native cascades changed.
  virtual Rows query(const Sql& statement) = 0;
  virtual std::int64_t execute(const Sql& statement) = 0;

  // Gives `take` a query's rows as they arrive, in parts of a bounded size. `take` must not use
  // the connection. If it throws, the transaction is of no more use.
  virtual void stream(const Sql& statement, const TakeRows& take) { take(query(statement)); }

  // `execute` for each of `changes`, and then `query` for `check` unless that is empty, in one
  // round trip where the engine can. Each is still a statement of its own: it sees what others
  // committed while the earlier ones ran.
  virtual Piped pipeline(const std::vector<Sql>& changes, const Sql& check);

  // Inserts rows by the engine's bulk protocol. If it has none, this does nothing and returns
  // false.
  virtual bool load(const Sql& /*table*/, const Sql& /*columns*/, const Rows& /*rows*/) {
    return false;
  }

  // These live as long as the connection. A dialect is immutable and thread-safe.
  virtual const Dialect& dialect() const = 0;
  virtual Inspector& inspector() = 0;

  // Null if the engine cleans up after deletes by itself.
  virtual Vacuum* vacuum() = 0;

  // Null if the engine has neither partitions nor statistics of size.
  virtual Layout* layout() { return nullptr; }

  // Needs no privilege, and is called outside a transaction. The default is an idle server.
  virtual ServerLoad server_load() { return {}; }

  // Removes the old copies of deleted rows from the database's files, where the engine lets a
  // client do that. Returns false if another connection is in the way. Called outside a
  // transaction.
  virtual bool wipe_deleted() { return true; }

  // Wipes as closing the connection would: only if it has written, and with a brief wait. Whoever
  // keeps a connection calls this after each piece of work.
  virtual void wipe_written() {}

  // Where the client moves a long log into the database's file, does that, which keeps no writer
  // out. Returns whether another connection wrote meanwhile.
  virtual bool checkpoint() { return false; }
};

// Opens one more connection to the same database. Thread-safe.
using Connector = std::function<std::unique_ptr<Connection>()>;

// A transaction on a connection. Its destructor rolls back unless it was committed.
class Transaction {
 public:
  explicit Transaction(Connection& db, const TransactionOptions& options = {}) : db_(db) {
    db_.begin(options);
  }
  ~Transaction() {
    if (open_) db_.rollback();
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  Rows query(const Sql& statement) { return db_.query(statement); }
  std::int64_t execute(const Sql& statement) { return db_.execute(statement); }
  void stream(const Sql& statement, const TakeRows& take) { db_.stream(statement, take); }
  Piped pipeline(const std::vector<Sql>& changes, const Sql& check = {}) {
    return db_.pipeline(changes, check);
  }
  bool load(const Sql& table, const Sql& columns, const Rows& rows) {
    return db_.load(table, columns, rows);
  }
  const Dialect& dialect() const { return db_.dialect(); }
  Inspector& inspector() { return db_.inspector(); }

  void commit() {
    db_.commit();
    open_ = false;
  }

 private:
  Connection& db_;
  bool open_ = true;
};

// Runs one query in a read-only transaction of its own.
Rows read(Connection& db, const Sql& statement);

}  // namespace sexton::sql
