#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/time.h"
#include "sql/connection.h"

struct sqlite3;

namespace sexton::sql::sqlite {

// An open database file, with the functions that the dialect's SQL calls. Throws Failure.
class Database {
 public:
  enum class Access { read, write, create };

  // An empty path is a private temporary database.
  Database(const std::string& path, Access access);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // Runs statements that hold no values, and drops their results.
  void run(Pattern script);

  Rows query(const Sql& statement);
  void stream(const Sql& statement, const TakeRows& take);
  std::int64_t execute(const Sql& statement);

  // Inserts rows through one prepared statement.
  void insert(const Sql& table, const Sql& columns, const Rows& rows);

  // Compiles a statement without running it.
  void check(const Sql& statement);

  // The name of a column's collation, which no pragma reports.
  std::string collation(const std::string& table, const std::string& column);

  // Checkpoints and truncates the write-ahead log. Returns false if another connection prevents
  // that. Does nothing in other journal modes.
  bool empty_log() noexcept;

  // Checkpoints the write-ahead log, as far as others allow, if the last commit has left it long.
  // Nothing does so by itself. Returns whether another connection wrote meanwhile, or may have.
  bool checkpoint() noexcept;

  void wait_for_locks(Duration limit);
  bool in_transaction() const;
  void rollback() noexcept;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  int log_pages_ = 0;  // after the last commit
};

}  // namespace sexton::sql::sqlite
