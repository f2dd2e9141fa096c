#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "sql/catalog.h"
#include "sql/connection.h"
#include "sql/open_transactions.h"
#include "sql/row_copier.h"
#include "sql/state_dialect.h"
#include "sql/trigger_dialect.h"

namespace sexton::sql {

class EmbeddingDialect;

// One column of a match, and the column that its keys were read from with Dialect::read.
//
// Columns of one class compare as the engine's own foreign key would, under the collation of the
// referred column. Integers and decimals count as one class. Across classes, two values match only
// if their canonical texts are the same bytes: 42 matches '42', and neither '042' nor '42 '. A key
// that cannot be a value of `column` matches nothing, and is no error.
struct KeyColumn {
  const Column* column = nullptr;
  const Column* source = nullptr;
  bool source_is_referred = true;  // false when keys of referring rows look for their parents

  // How the values are compared. Only foreign keys use a rule other than `equal`.
  enum class Rule {
    equal,
    converted,   // SQLite's: text refers to the number that it spells in any way, as '042' to 42
    overlapping  // PostgreSQL's PERIOD: two ranges have a part in common
  };
  Rule rule = Rule::equal;
};

// The rows of a relation whose columns equal one of some keys. `keys` has a column for each of
// `columns`, may be empty, and may hold repeats. A key with a NULL matches nothing.
struct Match {
  Relation relation;
  std::vector<KeyColumn> columns;
  const Rows* keys = nullptr;
  std::size_t forms = 1;  // so many neighbouring rows of `keys` spell one key, and share its number

  // For `join` only. If set, the last column is of this FROM item, which has the elements of a list
  // in the row, and `condition` holds for the rows that match any key.
  Sql elements;
  Sql condition;
};

// Matches `columns` against keys that were read from those same columns.
Match match_own(Relation relation, const Columns& columns, const Rows& keys);

// A column by its bare name, or an address column's expression.
Sql column(const Column& column);

enum class Lock { none, wait, skip };  // `skip` passes over rows that others have locked

// One table's part in deleting rows whose foreign keys form a cycle.
struct CycleMember {
  Relation relation;
  Sql filter;
  std::vector<Columns> cyclic_keys;  // its foreign keys that lead to a member of the cycle
};

// An engine's capabilities and defaults.
struct Traits {
  std::string name;  // "PostgreSQL", "MySQL", "MariaDB" or "SQLite"
  char quote = '"';
  bool delete_returning = false;
  bool loose_types = false;    // a declared type binds nothing, and foreign keys can be turned off
  bool single_writer = false;  // one transaction locks the whole database
  bool clustered_by_key = false;      // rows lie in primary-key order
  bool address_ranges = false;        // a range of physical addresses reads only those pages
  bool prepared_keeps_locks = false;  // a prepared transaction keeps its shared row locks
  bool loads_in_bulk = false;         // Connection::load is much quicker than an upsert
  Duration batch_time{};              // how long a batch should take unless the user says otherwise
};

// Writes the SQL that differs between engines. Conditions come back safe to put between ANDs.
// Statements never alias their table, so that a user's fragment may qualify columns by its name.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const Traits& traits() const = 0;
  virtual const RowCopier& copier() const = 0;
  virtual const StateDialect& state_dialect() const = 0;
  virtual const TriggerDialect& trigger_dialect() const = 0;
  virtual const EmbeddingDialect& embedding_dialect() const = 0;
  virtual const OpenTransactions& open_transactions() const = 0;

  // The relation, as FROM, UPDATE and DELETE FROM take it.
  virtual Sql relation(Relation relation) const = 0;

  // The match's relation, as FROM takes it in a SELECT that locks the rows of `filter(match)`. An
  // engine that waits for every row that it reads is kept from choosing a scan.
  virtual Sql indexed(const Match& match) const { return relation(match.relation); }

  // The start of an UPDATE of the match's rows, up to SET. It never replaces a conflicting row.
  virtual Sql update(const Match& match) const { return Sql("UPDATE {}", indexed(match)); }

  // Selects a column so that `value`, `filter` and `join` find the very same value again.
  virtual Sql read(const Column& column) const = 0;

  // A column's canonical text, under a collation that every function on text accepts.
  virtual Sql plain_text(const Column& column) const {
    return state_dialect().text_of(column, sql::column(column));
  }

  // A value from `read`, or one in its canonical text, to compare with or assign to `column`.
  virtual Sql value(const Column& column, Cell cell) const = 0;

  // Selects a column's place in its own sort order. This is `read` but for a type that sorts one
  // way and compares another, as MySQL's ENUM does.
  virtual Sql position(const Column& column) const = 0;

  // Rows past `last`, a row of positions of `columns`, in the order `ORDER BY columns` (each DESC
  // if `descending`). An index on those columns, or on the first alone, starts at that point.
  virtual Sql after(const Columns& columns, const Rows& last, bool descending) const = 0;

  // The condition of a match. Uses an index on the columns, and scans once at most without one.
  virtual Sql filter(const Match& match) const = 0;

  // A FROM clause with a row for each pair of a key and a row that matches it. The column
  // `sexton_n` is the key's row number, from 0; every other added name starts with `sexton_` too.
  virtual Sql join(const Match& match) const = 0;

  // The locking clause that ends a SELECT, after any LIMIT. It locks rows of `table` for deletion.
  virtual Sql lock(const Table& table, Lock lock) const = 0;

  // A DELETE. Where the engine can, it stops after `limit` rows; zero is no limit.
  virtual Sql remove(Relation relation, const Sql& filter, std::int64_t limit) const = 0;

  // A DELETE that returns each value of `column` among the deleted rows, and how many rows had it.
  // Empty if the engine has no such statement.
  virtual Sql remove_and_count(Relation /*relation*/, const Sql& /*filter*/,
                               const Column& /*column*/) const {
    return {};
  }

  // Deletes rows that refer to each other through foreign keys. The caller has locked them, and
  // has dealt with all other referrers. Returns each member's count, which may fall short where a
  // native cascade took a row first.
  virtual std::vector<std::int64_t> remove_cycle(Transaction& tx,
                                                 const std::vector<CycleMember>& members) const = 0;

  // Turns the foreign key checks off or on, until the transaction ends at the latest. On PostgreSQL
  // no trigger or rule fires while they are off. Empty if TransactionOptions::keys_handled decides.
  virtual Sql set_key_checks(bool /*on*/) const { return {}; }

  // Keeps foreign keys and triggers from being added to the relations until the transaction ends.
  // Empty if locking a row is enough for that.
  virtual Sql lock_definitions(const std::vector<Relation>& /*relations*/) const { return {}; }

  // An expression that grows by one for each row that this transaction deletes from the table or
  // its partitions, also by a native cascade. Only for tables that Table::counts_cascades reaches.
  virtual Sql rows_deleted(const Table& /*table*/) const { return {}; }

  // A time to compare with a date, civil_time or instant column. Dates count from their midnight.
  virtual Sql time(const Column& column, Instant time) const = 0;

  // Microseconds since 1970 for a text that parse_iso_time reads, and NULL, with no error or
  // warning, for any other value. A text without an offset has `offset`.
  virtual Sql text_time(const Column& column, Duration offset) const = 0;

  // Holds for a value that the column's type admits but that is no time: MySQL's zero dates, or
  // text in a numeric SQLite column. Empty if there is no such value.
  virtual Sql not_a_time(const Column& column) const = 0;

  // These return statements that Sexton suggests to the user, and never runs.
  virtual std::string create_index(const Table& table, const Columns& columns) const = 0;
  virtual std::string grant(Pattern privileges, const Table& table) const = 0;
  virtual std::string grant_to_skip_key_checks() const { return {}; }
};

}  // namespace sexton::sql
