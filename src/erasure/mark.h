#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "config/config.h"
#include "sql/dialect.h"

namespace sexton::erasure {

// A column that shows the application that a row is deleted, with its live and its deleted value.
// Setting a mark yields an undo value, which is never negative and which the row's claim stores. It
// records the time that was written, if any, and whether the column was NULL before.
//
// In the conditions, `row` is a prefix for the column, such as `NEW.`.
class Mark {
 public:
  // The undo value of a mark that the application set while the row was live.
  static constexpr std::int64_t set_by_application = std::numeric_limits<std::int64_t>::max() - 1;

  // Throws a usage error if the column cannot hold the values. See also `expect_unambiguous`.
  Mark(const sql::Table& table, const config::Mark& config, const Place& place,
       const sql::Dialect& dialect);

  const sql::Column& column() const { return *column_; }

  // The column and any values that the config gives. Equal texts mean equal undo values.
  const std::string& description() const { return description_; }

  // The column has its live value, or is a NULL that does not mean deleted. Never NULL.
  sql::Sql is_clear(const sql::Sql& row = {}) const;

  // The column has its deleted value. If that is a time, any value that is not clear counts. Never
  // NULL.
  sql::Sql is_set(const sql::Sql& row = {}) const;

  // Like `is_set`, but a time must be one that has passed, which a zero date and the year 9999 are
  // not. May be NULL, and cannot be used in a trigger.
  sql::Sql is_surely_set(Instant now) const;

  std::int64_t undo(Instant now, bool was_null) const;

  // The value that the column had before it was set.
  sql::Value value_before(std::int64_t undo) const;

  // Whether a column with this value is clear.
  bool is_clear(const sql::Value& value) const;

  // Return the assignments for an UPDATE. They leave MySQL's ON UPDATE columns as they are.
  sql::Sql set(std::int64_t undo) const;
  sql::Sql clear(std::int64_t undo) const;

  // The column is still as `set` left it.
  sql::Sql is_ours(std::int64_t undo) const;

 private:
  void infer_values(const Place& place);
  void check_values(const Place& place) const;
  void check_time(const Place& place) const;
  bool records_null() const;
  std::int64_t in_unit(Instant time) const;
  sql::Sql literal(const sql::Value& value) const;
  sql::Sql equals(const sql::Sql& row, const sql::Value& value) const;
  sql::Value written(std::int64_t undo) const;
  sql::Sql assign(const sql::Value& value) const;

  const sql::Dialect* dialect_;
  const sql::Table* table_;
  const sql::Column* column_;
  std::string description_;
  sql::Value live_;
  std::optional<sql::Value> deleted_;  // nothing if it is the time of the deletion
  std::optional<config::Unit> unit_;
};

// Whether a mark that names only this column is a time. If not, it is a flag.
bool is_time_by_default(const sql::Column& column);

}  // namespace sexton::erasure
