#pragma once

#include "cascade/delete/batch.h"
#include "cascade/walk/batch_rows.h"

// How a batch locks and reads rows. A dry run reads the same rows, and locks none.
namespace sexton::cascade {

// The result of `lock_roots`.
struct LockedRoots {
  sql::Rows rows;  // with their node's columns
  sql::Rows busy;  // references to roots that others have locked
};

// Locks those of `candidates`, which are references, that are roots now. Never waits for a row.
LockedRoots lock_roots(const Batch& batch, const Roots& roots, const sql::Rows& candidates);

// Locks and reads `columns` of the rows that a step leads to. In BatchMode::skip_locked, it stops
// the owner of each row that others have locked.
Found lock_linked(const Batch& batch, BatchRows& batch_rows, const Step& step, Keys keys,
                  const sql::Columns& columns);

// The statements that take roots by `keys`, which hold values of the columns `by`.
sql::Sql select_roots(const sql::Dialect& dialect, const Plan& plan, const Roots& roots,
                      const sql::Columns& by, const sql::Rows& keys, sql::Lock lock);
sql::Sql remove_roots(const sql::Dialect& dialect, const Plan& plan, const Roots& roots,
                      const sql::Columns& by, const sql::Rows& keys);

// The steps whose leaves are deleted after `remove_roots`, which returns rows only if there is one.
std::vector<const Step*> steps_after_roots(const Plan& plan, const Roots& roots);

}  // namespace sexton::cascade
