#pragma once

#include <optional>
#include <string>

#include "config/config.h"
#include "sql/connection.h"
#include "sql/dialect.h"

namespace sexton::retention {

// A policy's time column: how its values are read as times, as conditions on its table.
class TimeColumn {
 public:
  // Looks at a few values where the type does not settle what they are. Throws a usage error if the
  // column holds no times, or its unit is missing or implausible. `around` picks the zone's offset
  // for text that has none.
  TimeColumn(sql::Connection& db, const sql::Table& table, const sql::Column& column,
             const config::Policy& policy, Instant around);

  const sql::Column& column() const { return *column_; }
  const sql::Dialect& dialect() const { return dialect_; }

  // Whether the column's own order is that of its times, so that an index on it helps.
  bool sorts_by_time() const { return kind_ != Kind::text; }

  bool holds_numbers() const { return kind_ == Kind::number; }

  // Returns the expression to sort by.
  sql::Sql order() const;

  // The value is a real time: from the policy's `earliest` on, and before the cutoff. Without a
  // cutoff the range ends with 2200, since a later time also stands for "none".
  sql::Sql is_real(std::optional<Instant> cutoff = {}) const;

  // The value is not NULL, but is unreadable or is before `earliest`.
  sql::Sql is_none() const;

  // The value sorts before this time.
  sql::Sql before(Instant time) const;

  // The value sorts before `earliest`; and the opposite. An index on the column serves both.
  sql::Sql before_earliest() const;
  sql::Sql from_earliest() const;

  // The value is no time, wherever it sorts. Empty if the type has no such value.
  sql::Sql unreadable() const;

  // The first and the last value of `column`, this one or a copy of it, that stand for times up to
  // the cutoff. Nothing for a type that cannot be compared so.
  std::optional<std::pair<sql::Sql, sql::Sql>> past(const sql::Column& column,
                                                    Instant cutoff) const;

 private:
  enum class Kind { native, number, text };

  Kind kind_of(sql::Connection& db, const sql::Table& table) const;
  sql::Sql bound(Instant time, Instant civil) const;
  sql::Sql earliest() const;
  sql::Sql is_positive() const;
  void check_unit(sql::Connection& db, const sql::Table& table) const;
  Error unit_error(sql::Connection& db, const sql::Table& table, std::string_view problem) const;

  const sql::Dialect& dialect_;
  const config::Policy& policy_;
  const sql::Column* column_;
  Duration offset_;
  Kind kind_;
};

}  // namespace sexton::retention
