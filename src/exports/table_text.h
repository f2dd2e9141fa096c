#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "exports/spool.h"
#include "sql/dialect.h"

namespace sexton::exports {

enum class Format : bool { json, zip };

// Selects a column's value as TableText takes it.
sql::Sql select_for_export(const sql::Dialect& dialect, const sql::Column& column);

// One table's exported rows, as JSON and, for a zip, as CSV too. docs/reference/export.md says how
// each type is written. The text is kept in the spool, which must outlive this.
class TableText {
 public:
  TableText(Spool& spool, Format format, sql::Columns columns);

  const sql::Columns& columns() const { return columns_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t json_bytes() const { return json_.bytes; }
  std::int64_t csv_bytes() const { return csv_.bytes; }

  // Adds the rows, which start with `columns`.
  void add(const sql::Rows& rows);

  // Writes an array with an object for each row.
  void write_json(const Write& write) const;
  void write_csv(const Write& write) const;

 private:
  Spool& spool_;
  Format format_;
  sql::Columns columns_;
  std::vector<std::string> names_;  // each as it stands before its value in JSON
  std::int64_t rows_ = 0;
  Spool::Text json_;
  Spool::Text csv_;
};

}  // namespace sexton::exports
