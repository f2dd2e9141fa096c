#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "sql/catalog.h"
#include "sql/connection.h"

namespace sexton::sql {

class Rewriter;

// The disk size of a table with all its members, and the memory that can cache it, in bytes.
struct Footprint {
  std::int64_t rows = 0;
  std::int64_t indexes = 0;
  std::int64_t cache = 0;   // the server's own cache
  std::int64_t memory = 0;  // that cache and the operating system's, as far as the server knows
};

// A leaf partition, which is one that stores rows.
struct Partition {
  const Table* table = nullptr;   // the partitioned table
  const Table* member = nullptr;  // null where the catalog lists no partitions
  std::string name;
  std::string range;     // the same for two partitions that cover the same values
  bool is_past = false;  // its range has ended, so new rows no longer belong in it
  std::int64_t bytes = 0;
};

// Returns the first and the last value of a partition key that stand for times in the past, or
// nothing if the key's values are not known to be times.
using Past = std::function<std::optional<std::pair<Sql, Sql>>(const Column& key)>;

// Rows that are deleted with the expired rows that they refer to. Both ends have the same types.
struct Dependents {
  Relation relation;
  Columns columns;
  Columns referred;
  Sql when;
  bool may_empty = false;  // whether whole partitions of these rows may be emptied
  bool is_unique = false;  // no two parents have the same values in `referred`
  std::int64_t bytes = 0;  // of the relation, roughly, if `may_empty`
};

// Which rows Layout::clear removes from a partition, and the limits that it must keep to.
struct Clearing {
  Sql expired;
  std::vector<Dependents> dependents;
  std::vector<Dependents> duplicates;  // rows with an expired row's key, none of which may stay
  std::int64_t rescue = 0;             // the most survivors in one partition
  std::int64_t max_rows = 0;           // the most dependents to delete row by row
};

// Estimates of a partition's expired and surviving rows, from a sample.
struct PartitionSample {
  std::int64_t expired = 0;
  std::int64_t surviving = 0;

  bool has_mostly_expired() const { return expired > 0 && expired >= surviving; }

  // Whether it is worth locking the partition to count them. Allows for the sample's error.
  bool is_promising(std::int64_t rescue) const {
    return has_mostly_expired() && surviving <= rescue + rescue / 2;
  }
};

// What Layout::clear or Rewriter::rewrite removed.
struct Cleared {
  struct Emptied {
    const Table* table = nullptr;
    std::string name;
    std::int64_t expired = 0;
    std::int64_t rescued = 0;
    std::int64_t bytes = 0;  // the disk space that was freed
  };

  std::int64_t roots = 0;
  std::vector<std::int64_t> dependents;  // a count for each of Clearing::dependents
  std::vector<Emptied> emptied;
};

// Reports how an engine stores tables, and empties or drops whole partitions. `tx` must be on the
// connection that owns this object. If a lock is not free at once, a method throws a Failure with
// the cause `contended`. Any other reason to leave a partition alone has the cause `rejected`.
class Layout {
 public:
  virtual ~Layout() = default;

  virtual Footprint footprint(Transaction& tx, const Table& table) = 0;

  // Returns why this table's partitions can be neither emptied nor dropped, as a phrase that
  // follows the table's name.
  virtual std::optional<std::string> obstacle(Transaction& tx, const Table& table) = 0;

  // Whether survivors and dependents can be dealt with in the transaction that empties a partition.
  virtual bool can_rescue() const = 0;

  // Null unless the engine can truncate a table and fill it again in one transaction.
  virtual Rewriter* rewriter() { return nullptr; }

  virtual std::vector<Partition> partitions(Transaction& tx, const Table& table,
                                            const Past& past) = 0;

  // The partition as FROM takes it, aliased to the name of its table.
  virtual Sql rows_of(const Partition& partition) const = 0;

  virtual PartitionSample sample(Transaction& tx, const Partition& partition,
                                 const Sql& expired) = 0;

  // Removes the partition's expired rows and their dependents atomically. It first calls `allow`
  // with the number of rows. The change takes effect after that call, and at the latest when `tx`
  // commits.
  virtual Cleared clear(Transaction& tx, const Partition& partition, const Clearing& clearing,
                        const std::function<void(std::int64_t)>& allow) = 0;

  // Drops the partition if it exists and is empty. The change takes effect as that of `clear` does.
  virtual void drop(Transaction& tx, const Partition& partition) = 0;

  // These two are for a table that is too busy for `drop`. `seal` makes an empty partition refuse
  // all rows, or returns false. After that has committed, `detach` detaches the partition, outside
  // any transaction and without locking the table. `drop` then needs no lock on the table.
  virtual bool seal(Transaction& /*tx*/, const Partition& /*partition*/) { return false; }
  virtual void detach(const Partition& /*partition*/, const StopFlag& /*stop*/) {}
};

}  // namespace sexton::sql
