#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "postgres/session.h"
#include "postgres/spool.h"
#include "sql/layout.h"

// The steps that rescuing a partition's rows and rewriting a table share.
namespace sexton::sql::postgres {

// Some rows of one locked table, by address. A condition might give another answer if it were
// evaluated again, and addresses do not. The server holds them, in a setting that ends with the
// transaction, so they need neither Sexton's memory nor the right to create a table.
class AddressSet {
 public:
  // No other set of the transaction may have this name. The set starts empty.
  AddressSet(Transaction& tx, std::string_view name, std::size_t number);

  // Each takes a query for addresses, and returns whether the set's size has changed.
  bool assign(const Sql& query);
  bool add(const Sql& query);

  void clear() { size_ = 0; }
  std::int64_t size() const { return size_; }

  // A query for the set's addresses.
  Sql select() const;

  // Conditions on a row of the table. `fetches` makes the server read the rows by their addresses,
  // but hides their number from the planner. `has` is for joins, where that number matters.
  Sql fetches() const;
  Sql has() const;
  Sql lacks() const;

 private:
  Sql array() const;

  Transaction& tx_;
  Sql name_;
  std::int64_t size_ = 0;
};

// A query for `columns` of `rows`, under the names that `equals_keys` uses. `rows` is what follows
// FROM.
Sql select_keys(const Columns& columns, const Sql& rows);
Sql equals_keys(const Columns& columns);

// Holds if `own` equal `other` in any of `rows`, and `when` holds too.
Sql matches_any(const Columns& own, const Columns& other, const Sql& rows, const Sql& when = {});

// Lists the snapshots that other sessions, standbys and slots have now, for `older_snapshot`.
std::string list_snapshots(Transaction& tx);

// The rows that stay in a locked table or partition while it is truncated.
class Survivors {
 public:
  // `member` is `table` or one of its partitions. `number` differs for each in a transaction.
  Survivors(Session& session, Transaction& tx, const Table& member, const Table& table,
            std::size_t number);

  const Table& member() const { return member_; }

  // These are what follows FROM, for all the member's rows or for those that meet a condition.
  Sql rows() const;
  Sql rows(const Sql& condition) const;

  // The survivors, if the caller has listed them.
  AddressSet kept;

  // Holds for a dependent of a row that is not in `kept`.
  Sql refers_to_expired(const Dependents& dependents) const;

  void count_all();
  void copy_out(const Sql& survives);

  // These are known after `count_all` and `copy_out`.
  std::int64_t surviving() const { return surviving_; }
  std::int64_t expired() const { return all_ - surviving_; }
  std::size_t copied_bytes() const { return spool_.size(); }

  // The survivors come back frozen, and then show in every snapshot, even in one that should see an
  // earlier version or none. Names the holder of such a snapshot, if one of `listed` still is one.
  std::optional<std::string> older_snapshot(const std::string& listed, const Sql& survives) const;

  // Truncates the member, and copies the survivors back.
  Cleared::Emptied put_back();

 private:
  Session& session_;
  Transaction& tx_;
  const Table& member_;
  const Table& table_;
  std::int64_t all_ = 0;
  std::int64_t surviving_ = 0;
  Sql columns_;
  Spool spool_;
};

}  // namespace sexton::sql::postgres
