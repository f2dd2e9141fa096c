#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/store.h"

// Which part of the list of deletions, or of the audit log, a person wants to see.
namespace sexton::store {

// An empty field matches everything.
struct ListFilter {
  std::string kind;  // a deletion's status, or an audit entry's action
  std::string entity_type;
  std::string entity_id;  // without its tenant
  std::string tenant_id;
  std::string search;  // a part of an ID, an operator or a reason, in any letter case
};

// Up to `limit` items: the first above `after` if that is set, or else the last below `before`.
struct PageRange {
  std::optional<std::int64_t> after;
  std::optional<std::int64_t> before;
  std::int64_t limit = 0;

  // Returns `WHERE ... ORDER BY id ... LIMIT ...`, in the direction of the range.
  sql::Sql select(const sql::Sql& condition) const;
};

// The condition that one of these columns contains `search`. It is empty if `search` is.
sql::Sql any_contains(const Names& columns, const std::string& search);

// The condition that a column has this value. It is empty if the value is.
sql::Sql equals_if_given(sql::Pattern column, const std::string& value);

}  // namespace sexton::store
