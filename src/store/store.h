#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "sql/dialect.h"

// Sexton's own tables, in the application's database.
namespace sexton::store {

using Names = std::vector<std::string>;

// For a column's `nullable`.
inline constexpr bool required = false;

// Stored as its number.
template <typename T>
concept Enumeration = std::is_enum_v<T>;

// Rows to insert, value by value. An empty text is NULL.
class Values {
 public:
  explicit Values(std::size_t width) : rows_(width) {}

  Values& operator<<(sql::Cell cell);
  Values& operator<<(std::int64_t number);
  Values& operator<<(const std::string& text);
  Values& operator<<(Instant time);
  template <Enumeration T>
  Values& operator<<(T value) {
    return *this << std::int64_t(value);
  }
  template <typename T>
  Values& operator<<(const std::optional<T>& value) {
    return value ? *this << *value : *this << sql::Cell();
  }

  const sql::Rows& rows() const { return rows_; }

 private:
  sql::Rows rows_;
};

// Reads a row that Values wrote, value by value.
class Fields {
 public:
  Fields(const sql::Rows& rows, std::size_t row) : rows_(rows), row_(row) {}

  Fields& operator>>(std::int64_t& number);
  Fields& operator>>(std::string& text);
  Fields& operator>>(Instant& time);
  template <Enumeration T>
  Fields& operator>>(T& value) {
    value = T(rows_.at(row_, column_++).integer());
    return *this;
  }
  template <typename T>
  Fields& operator>>(std::optional<T>& value) {
    if (!rows_.at(row_, column_).is_null()) return *this >> value.emplace();
    value.reset();
    ++column_;
    return *this;
  }

 private:
  const sql::Rows& rows_;
  std::size_t row_;
  std::size_t column_ = 0;
};

sql::Cell bytes(const std::string& text);

class TableName;  // see store/table_name.h

// Where Sexton's tables are, and how to write to them. Immutable. The dialect must outlive it.
class Store {
 public:
  // With `is_off_path`, the connection's bare names do not lead to `home`.
  Store(const sql::Dialect& dialect, std::string home, bool is_off_path = false)
      : dialect_(&dialect), home_(std::move(home)), is_off_path_(is_off_path) {}

  const sql::Dialect& dialect() const { return *dialect_; }
  const sql::StateDialect& state_dialect() const { return dialect_->state_dialect(); }
  const sql::TriggerDialect& trigger_dialect() const { return dialect_->trigger_dialect(); }
  const sql::OpenTransactions& open_transactions() const { return dialect_->open_transactions(); }
  const std::string& home() const { return home_; }
  bool is_off_path() const { return is_off_path_; }

  // `table("claim")` is sexton_claim.
  sql::Sql table(const TableName& name) const;

  // What ends a SELECT from that table alone, to lock its rows.
  sql::Sql for_update(const TableName& name) const;

  // For IN. An empty list matches nothing.
  sql::Sql list(std::span<const std::int64_t> numbers) const;
  sql::Sql list(std::span<const std::string> texts) const;

  // The same without the parentheses.
  sql::Sql literals(std::span<const std::string> texts) const;

  // The condition that a column has one of these numbers, with bounds that keep the planner on an
  // index. It locks no other row.
  sql::Sql within(sql::Pattern column, std::span<const std::int64_t> numbers) const;

  // The condition that a column has one of these numbers. It names runs of them as ranges, which
  // are quicker than a list. InnoDB locks the row after a range, so it suits only reads.
  sql::Sql among(sql::Pattern column, std::span<const std::int64_t> numbers) const;

  // In statements of a bounded size. `ending` may say what to do on a conflict.
  std::vector<sql::Sql> insertions(const std::string& name, const Names& columns,
                                   const Values& values, const sql::Sql& ending = {}) const;
  void insert(sql::Transaction& tx, const std::string& name, const Names& columns,
              const Values& values, const sql::Sql& ending = {}) const;

  std::int64_t count(sql::Transaction& tx, const TableName& name, const sql::Sql& condition) const;

 private:
  const sql::Dialect* dialect_;
  std::string home_;
  bool is_off_path_;
};

sql::Sql value_of(Instant time);

template <Enumeration T>
sql::Sql value_of(T value) {
  return sql::Sql::number(std::int64_t(value));
}

// The first column of each row.
std::vector<std::int64_t> numbers_in(const sql::Rows& rows);
Names texts_in(const sql::Rows& rows);

// A list in one column, one name a line.
std::string lines_of(const Names& names);
Names names_in(std::string_view lines);

// The installation that this connection's bare names lead to, or else one that is in one of
// `schemas` or governs them all.
std::optional<Store> find_store(const sql::Catalog& catalog, const sql::Dialect& dialect,
                                const Names& schemas = {});

// Finds every installation that may govern the tables of `schemas`. The result includes `own`.
std::vector<Store> find_stores(const sql::Catalog& catalog, const sql::Dialect& dialect,
                               const Names& schemas, const std::optional<Store>& own = {});

// How many keys go in one statement's list.
inline constexpr std::size_t list_size = 2000;

// Calls `visit` with each run of up to `size` items.
template <typename Items, typename Visit>
void in_parts(const Items& items, std::size_t size, Visit visit) {
  const std::span all(items);
  for (std::size_t first = 0; first < all.size(); first += size) {
    visit(all.subspan(first, std::min(size, all.size() - first)));
  }
}

}  // namespace sexton::store
