#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/connection.h"
#include "store/store.h"

namespace sexton::cascade {

// The rows that a TreeWalk has found, in the order of finding. They spill to a temporary file.
class SpilledRowSet {
 public:
  // The numbers are used in SQL.
  enum class Kind : std::uint8_t {
    to_delete = 0,
    shared = 1,  // to delete, but only because a shared row's last referrer is
    absent = 2,
    offered = 3,  // a row to delete refers to it by a `collect` link
    nullified = 4,
    redacted = 5,
    restricting = 6,
  };

  struct Row {
    Kind kind = Kind::to_delete;
    std::string name;  // the same for one row, whichever way it was reached
    std::int64_t owner = 0;
    std::int64_t family = 0;
    std::int64_t node = 0;
    std::int64_t via = -1;    // the number of the step that led to it
    std::string values;       // a fingerprint of the node's columns, or of the family's identity
    std::string parent;       // and of the key that the step was given
    std::int64_t number = 0;  // set by the SpilledRowSet
  };
  using RowList = std::vector<Row>;

  SpilledRowSet();

  // A row is stored as one to delete once for each owner. Any other kind is stored for each step
  // too.
  void add(const RowList& spilled);

  // Returns up to `limit` rows that meet `condition`, from the one after `number` on, or before it.
  RowList read(const sql::Sql& condition, std::int64_t number, std::int64_t limit,
               bool backwards = false);

  // Returns, for each name, whether its row is to be deleted.
  std::vector<bool> are_to_delete(const std::vector<std::string>& names);

  // Runs a query on the scratch table `sexton_note`, whose columns are those of a Row.
  sql::Rows query(const sql::Sql& statement) { return tx_.query(statement); }

  // Returns the condition that a row is not to be deleted.
  static sql::Sql survives();

  // Returns the condition that a row is of this kind.
  static sql::Sql is_of(Kind kind);

  // Returns the condition that the same row was not found earlier as one to delete.
  static sql::Sql is_first_visit();

 private:
  std::unique_ptr<sql::Connection> db_;
  sql::Transaction tx_;
  store::Store store_;
};

}  // namespace sexton::cascade
