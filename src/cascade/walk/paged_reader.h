#pragma once

#include <functional>
#include <optional>

#include "cascade/plan/plan.h"
#include "cascade/run_control.h"

namespace sexton::cascade {

// Makes many small reads, with no locks, in short transactions. Between them it waits for the
// RunControl, and throws Halted when the run must end.
class PagedReader {
 public:
  PagedReader(sql::Connection& db, RunControl& run_control) : db_(db), run_control_(run_control) {}

  // Reads in the caller's transaction instead, which is never ended or tried again.
  PagedReader(sql::Connection& db, RunControl& run_control, sql::Transaction& snapshot)
      : db_(db), run_control_(run_control), snapshot_(&snapshot) {}

  // Calls `read` in a transaction, and again after a transient failure.
  void look(const std::function<void(sql::Transaction&)>& read);
  sql::Rows query(const sql::Sql& statement);

  // See Connection::stream. Only for a reader of a snapshot.
  void stream(const sql::Sql& statement, const sql::TakeRows& take);

  // Calls `take` with the rows that a step leads to, a bounded number at a time, until it returns
  // false for their key. Column 0 is the number of the key. `columns` start with `identity`.
  void follow(const Step& step, const sql::Rows& keys, const sql::Columns& identity,
              const sql::Columns& columns, const std::function<bool(const sql::Rows&)>& take);

  // Ends the open transaction, so that the connection can be used for others.
  void rest() { tx_.reset(); }

  const sql::Dialect& dialect() const { return db_.dialect(); }

 private:
  void follow_one(const Step& step, const sql::Rows& key, std::size_t number,
                  const sql::Columns& identity, const sql::Columns& columns,
                  const std::function<bool(const sql::Rows&)>& take);

  sql::Connection& db_;
  RunControl& run_control_;
  sql::Transaction* snapshot_ = nullptr;
  std::optional<sql::Transaction> tx_;
  Duration opened_{};
};

}  // namespace sexton::cascade
