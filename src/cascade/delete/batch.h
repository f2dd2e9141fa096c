#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "cascade/delete/archiver.h"
#include "cascade/delete/counted_rows.h"
#include "cascade/plan/plan.h"

namespace sexton::cascade {

// Why a root stays.
struct Cause {
  std::string text;
  bool locked = false;    // by another transaction, so a later try may succeed
  bool may_lift = false;  // the obstacle may go when other roots are deleted
  bool too_large = false;
};

Cause locked_by_others();

// The batch would change more rows than one transaction may.
class Overflow : public std::exception {};

// How much a batch finds out before it deletes. Each level is slower than the last.
enum class BatchMode {
  quick,        // deletes leaves unseen, and trusts a limit on the statement to bound them
  measured,     // counts leaves first
  skip_locked,  // locks every row first, and skips the roots of rows that others have locked
};

class BlockedRows;
class BatchRows;

// One deleting transaction, with its plan, its limits and the callbacks that observe it.
struct Batch {
  sql::Transaction& tx;
  const Plan& plan;
  CountedRows& counted_rows;
  Archiver* archiver = nullptr;
  std::int64_t max_rows = 0;
  BatchMode mode = BatchMode::quick;
  bool dry_run = false;
  std::optional<int> max_depth;  // a deeper tree is an Overflow

  // A lower limit than `max_rows` for the rows that `delete_trees` holds in memory.
  std::optional<std::int64_t> max_rows_read;

  // Whether to count each root's share of the rows, which costs an extra read of its leaves.
  bool shares = false;

  // Whether to read the leaves that have a Family::tenant, so that it can be checked.
  bool checks_tenants = false;

  // Is called with the rows that were deleted, and the root of each: see `owners_of`.
  std::function<void(const BatchRows&, const std::vector<std::uint32_t>& owners)> on_deleted;

  // Is called with rows just before `redact` or `nullify` changes them.
  std::function<void(const Changing&)> on_updating;

  // Is called with the keys of deleted rows, for each step to unread leaves. If it returns true, it
  // has taken over those leaves, and the batch neither deletes nor counts them.
  std::function<bool(const Step&, const sql::Rows& keys)> defers;

  // Is called after each level of a walk, and may throw to end it.
  std::function<void()> between_levels;

  // If set, it is kept up to date with the rows of this family.
  BlockedRows* blocked = nullptr;
  std::size_t blocked_family = 0;

  const sql::Dialect& dialect() const { return tx.dialect(); }

  // Whether the rows that a step leads to are deleted by the link, without being read.
  bool leaves_unread(const Step& step) const;

  // Runs `deletes`, which must do nothing but delete from families whose key checks are skipped.
  void without_key_checks(const std::function<void()>& deletes) const;

  // Must be called before every UPDATE for a link. It calls the archiver and `on_updating`.
  void before_update(const Changing& changing) const;
};

// Roots that are not deleted, all for the same cause.
struct KeptRoots {
  Cause cause;
  sql::Rows roots;  // references
};

// What one batch has done, to be recorded once it has committed.
struct Outcome {
  Counts counts;
  std::vector<Counts> shares;  // for each of the batch's roots, if it asked
  std::int64_t roots = 0;      // deleted
  std::vector<KeptRoots> staying;
  std::vector<Entry> entries;  // for CountedRows, once committed
  sql::Rows witnesses{1};      // identities that are no longer roots if the commit succeeded
  std::unique_ptr<Copy> copy;  // of archived rows; if there is one, the commit goes through it
};

// Deletes those of `candidates`, which are references, that are still roots and whose whole trees
// can be deleted. The caller commits. Throws Overflow, or a Failure of cause `rejected` if the
// database kept a row.
Outcome delete_roots(const Batch& batch, const Roots& roots, const sql::Rows& candidates);

}  // namespace sexton::cascade
