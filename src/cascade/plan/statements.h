#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "cascade/plan/plan.h"
#include "graph/embedded_ids.h"
#include "sql/dialect.h"

// The text of every statement that a batch runs. `keys` hold values of the columns that are named
// beside them or, for a step, of its near end.
namespace sexton::cascade::statements {

sql::Sql read_list(const sql::Dialect& dialect, const sql::Columns& columns);

// The rows of `relation` that have these keys.
sql::Sql among(const sql::Dialect& dialect, sql::Relation relation, const sql::Columns& columns,
               const sql::Rows& keys);

// The rows at a step's far end.
sql::Sql linked(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys);

// Reads `columns` of the rows of a match that also meet `condition`.
sql::Sql select(const sql::Dialect& dialect, const sql::Match& match, const sql::Columns& columns,
                const sql::Sql& condition, sql::Lock lock);

// Counts no further than `limit`.
sql::Sql count(const sql::Dialect& dialect, sql::Relation relation, const sql::Sql& filter,
               std::int64_t limit);

// Up to `limit` rows at a step's far end, each after the number of the key that led to it.
sql::Sql follow(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys,
                const sql::Columns& columns, std::int64_t limit, sql::Lock lock);

// The number of each key that leads to any row, and how many it leads to.
sql::Sql count_by_key(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys);

// Deletes, and returns `columns` of each row unless there are none.
sql::Sql remove_returning(const sql::Dialect& dialect, sql::Relation relation,
                          const sql::Sql& filter, const sql::Columns& columns);

// Assignments that keep an UPDATE of `written` from moving any other column's ON UPDATE time.
sql::Sql untouched(const sql::Table& table, const std::set<std::string>& written);

// Holds for a row that lacks some of the values which the link would write.
sql::Sql unredacted(const sql::Dialect& dialect, const graph::Link& link);

// Makes the assignments of all these links, which share their referring rows. Where two set the
// same column, the first wins. A link that removes elements removes those of its keys in `gone`.
sql::Sql update(const sql::Dialect& dialect, const std::vector<const graph::Link*>& links,
                const sql::Columns& columns, const sql::Rows& keys,
                const graph::GoneKeys& gone = {});

}  // namespace sexton::cascade::statements
