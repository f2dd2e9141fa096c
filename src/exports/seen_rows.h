#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sql/connection.h"

namespace sexton::exports {

// The identities of the rows that have been exported, in a temporary file.
//
// Identical rows of a table with no key share an identity, and any query returns all or none of
// them. A row is therefore a repeat only if an earlier query returned it.
class SeenRows {
 public:
  SeenRows();

  void start_query() { ++query_; }

  // Records the rows, and returns whether each is new. `identities` has only those columns.
  std::vector<bool> add(std::size_t family, const sql::Rows& identities);

  // Returns whether an earlier query returned each of the rows.
  std::vector<bool> has(std::size_t family, const sql::Rows& identities);

 private:
  std::unique_ptr<sql::Connection> db_;
  sql::Transaction tx_;
  std::int64_t query_ = 0;
};

}  // namespace sexton::exports
