#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/connect.h"
#include "sql/dialect.h"
#include "sql/inspector.h"

namespace sexton::sql {

using Lines = std::vector<std::string>;

// What every engine must do, on the database that SEXTON_TEST_URL names. The tests share it, so
// each gives its tables names of its own.
class Conformance : public testing::Test {
 protected:
  static std::unique_ptr<Connection> open() {
    const char* url = std::getenv("SEXTON_TEST_URL");
    if (url == nullptr) throw std::runtime_error("set SEXTON_TEST_URL to an empty database");
    return connect({.text = url});
  }

  bool on_sqlite() const { return dialect.traits().name == "SQLite"; }
  bool on_postgres() const { return dialect.traits().name == "PostgreSQL"; }
  bool on_mysql() const { return !on_sqlite() && !on_postgres(); }

  std::string pick(const char* sqlite, const char* postgres, const char* mysql) const {
    return on_sqlite() ? sqlite : on_postgres() ? postgres : mysql;
  }

  // Commits each statement, and reads the catalog again. Earlier Tables stay valid.
  void setup(const Lines& statements) {
    for (const std::string& statement : statements) commit(Sql::trusted(statement));
    Transaction tx(*db, {.read_only = true});
    catalogs_.push_back(std::make_unique<Catalog>(tx.inspector().catalog()));
  }

  std::int64_t commit(const Sql& statement) {
    Transaction tx(*db);
    const std::int64_t count = tx.execute(statement);
    tx.commit();
    return count;
  }

  const Table& table(const std::string& label) const {
    const auto& tables = catalogs_.back()->tables;
    const auto found = std::ranges::find(tables, label, &Table::label);
    if (found == tables.end()) throw std::runtime_error("the catalog lacks " + label);
    return *found;
  }

  Sql reads(const Columns& columns) const {
    std::vector<Sql> list;
    for (const Column* each : columns) list.push_back(dialect.read(*each));
    return join(list);
  }

  // Each row as `a|b`, in the query's order.
  Lines lines(const Sql& query) {
    const Rows rows = read(*db, query);
    Lines all(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t i = 0; i < rows.width(); ++i) {
        const Cell cell = rows.at(row, i);
        all[row] += (i == 0 ? "" : "|") + std::string(cell.is_null() ? "NULL" : cell.bytes);
      }
    }
    return all;
  }

  static std::optional<Cause> cause_of(const std::function<void()>& action) {
    try {
      action();
    } catch (const Failure& failure) {
      return failure.cause();
    }
    return std::nullopt;
  }

  std::optional<Cause> cause_of(const std::string& statement) {
    return cause_of([&] { commit(Sql::trusted(statement)); });
  }

  std::unique_ptr<Connection> db = open();
  const Dialect& dialect = db->dialect();

 private:
  std::vector<std::unique_ptr<Catalog>> catalogs_;
};

// What only one engine has. The driver runs each suite on its own engine.
using Postgres = Conformance;
using Sqlite = Conformance;

}  // namespace sexton::sql
