#pragma once

#include <vector>

#include "sql/catalog.h"
#include "sql/connection.h"

namespace sexton::cascade {

// Locked rows of one family that a transaction is about to delete.
struct Doomed {
  sql::Relation relation;
  sql::Sql filter;
  std::int64_t count = 0;
};

// Keeps a copy of rows before they go. Thread-safe.
class Archiver {
 public:
  virtual ~Archiver() = default;

  // Whether rows of this family are copied.
  virtual bool covers(const sql::Table& family) const = 0;

  // Copies all that one transaction will delete from covered families, given parents first. When
  // it returns, the copy is durable or is part of `tx`. Throws an Error that is no sql::Failure of
  // cause `rejected` or `duplicate` if no faithful copy can be made; nothing is then deleted.
  virtual void store(sql::Transaction& tx, const std::vector<Doomed>& rows) = 0;
};

}  // namespace sexton::cascade
