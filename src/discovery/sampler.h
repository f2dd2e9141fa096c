#pragma once

#include <map>
#include <optional>
#include <string>

#include "graph/graph.h"

namespace sexton::discovery {

// A table's exact or estimated number of rows.
struct RowCount {
  std::int64_t rows = -1;  // if unknown
  bool is_exact = false;

  // Returns a text such as `12 rows` or `about 40,000 rows`.
  std::string text() const;
};

// Of the values sampled from some columns, how many are keys of a table.
struct Overlap {
  std::int64_t sampled = 0;  // zero if nothing could be learnt
  std::int64_t found = 0;

  double share() const { return sampled == 0 ? 0 : double(found) / double(sampled); }
};

// Samples the application's rows. No statement reads more than a fixed number, whatever the size of
// its table. It keeps a transaction open, so nothing else may use the connection while it lives.
class Sampler {
 public:
  explicit Sampler(sql::Connection& db) : db_(db) {}

  const sql::Dialect& dialect() const { return db_.dialect(); }

  RowCount count(const sql::Table& table);

  // Up to a hundred different values, with no NULL.
  const sql::Rows& values(const graph::End& end);

  // These columns of every row, if the table is small.
  sql::Rows first_rows(const graph::End& end);

  // The start of each column's text, in the first rows.
  sql::Rows texts(const graph::End& end);

  Overlap overlap(const graph::End& from, const graph::End& to);

  // The same for given values of `from`.
  Overlap look_up(const sql::Rows& keys, const graph::End& from, const graph::End& to);

  // The same for one column, in the rows that have this label.
  Overlap overlap(const graph::End& from, const graph::End& to, const sql::Column& label_column,
                  const std::string& label);

  // The values of a column that has few, each with whether `condition` held in a row that has it.
  std::map<std::string, bool> labels(const graph::End& end, const sql::Sql& condition);

  // Why a table could not be sampled in full, by table. The results for such a table are
  // incomplete.
  const std::map<std::string, std::string>& read_errors() const { return read_errors_; }

 private:
  void attempt(const sql::Table& table, const std::function<void(sql::Transaction&)>& work);
  sql::Rows query(const sql::Table& table, const sql::Sql& statement);

  sql::Connection& db_;
  std::optional<sql::Transaction> tx_;
  int statements_ = 0;
  std::map<const sql::Table*, RowCount> counts_;
  std::map<sql::Columns, sql::Rows> values_;
  std::map<std::string, std::string> read_errors_;
};

}  // namespace sexton::discovery
