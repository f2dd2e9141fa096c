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
  TimeColumn(sql::Connection& db, const sql::Table& table, const config::Policy& policy,
             Instant around);

  const sql::Column& column() const { return *column_; }

  // Whether the column's own order is that of its times, so that an index on it helps.
  bool sorts_by_time() const { return kind_ != Kind::text; }

  // What to sort by.
  sql::Sql order() const;

  // The value is a time.
  sql::Sql readable() const;

  // The value is neither a time nor NULL. Empty if the type has no such value.
  sql::Sql unreadable() const;

  // The value is before the cutoff, if it is readable.
  sql::Sql before(Instant cutoff) const;

  // The first and the last value of `column`, this one or a copy of it, that stand for times up to
  // the cutoff. Nothing for a type that cannot be compared so.
  std::optional<std::pair<sql::Sql, sql::Sql>> past(const sql::Column& column,
                                                    Instant cutoff) const;

 private:
  enum class Kind { native, number, text };

  Kind kind_of(sql::Connection& db, const sql::Table& table) const;
  void check_unit(sql::Connection& db, const sql::Table& table) const;
  Error unit_error(sql::Connection& db, const sql::Table& table, std::string_view problem) const;

  const sql::Dialect& dialect_;
  const config::Policy& policy_;
  const sql::Column* column_;
  Duration offset_;
  Kind kind_;
};

}  // namespace sexton::retention
