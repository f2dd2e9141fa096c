#include "cascade/walk/locking.h"

#include <absl/container/flat_hash_set.h>

#include "cascade/plan/key_checks.h"
#include "cascade/plan/statements.h"

namespace sexton::cascade {
namespace {

sql::Rows without_kept(const Batch& batch, const Roots& roots, const Family& family,
                       sql::Rows rows) {
  for (const KeepRule* keep_rule : roots.keep_rules) {
    if (rows.empty()) break;
    const std::vector<bool> kept =
        keep_rule->keeps(batch.tx, family.identity, rows.columns(0, family.identity.size()));
    std::vector<std::uint32_t> left;
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      if (!kept[row]) left.push_back(row);
    }
    rows = rows.pick(left);
  }
  return rows;
}

// References to the rows of `all` that are not in `some`.
sql::Rows missing(const sql::Rows& all, const sql::Rows& some, const Family& family) {
  absl::flat_hash_set<std::string> seen;
  const std::size_t width = family.identity.size();
  for (std::size_t row = 0; row < some.size(); ++row) seen.insert(some.fingerprint(row, 0, width));
  sql::Rows rest(family.reference().size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (seen.insert(all.fingerprint(row, 0, width)).second) rest.add(all, row, 0, rest.width());
  }
  return rest;
}

void stop_owners_of_skipped(const Batch& batch, BatchRows& batch_rows, const Found& found,
                            const sql::Rows& keys) {
  std::vector<std::int64_t> locked(keys.size());
  for (std::size_t row = 0; row < found.rows.size(); ++row) {
    ++locked.at(found.rows.at(row, 0).integer());
  }
  const sql::Rows all =
      batch.tx.query(statements::count_by_key(batch.dialect(), *found.step, keys));
  for (std::size_t row = 0; row < all.size(); ++row) {
    const std::int64_t key = all.at(row, 0).integer();
    if (all.at(row, 1).integer() > locked.at(key)) {
      batch_rows.stop(found.owners[key], batch_rows.intern(locked_by_others()));
    }
  }
}

}  // namespace

LockedRoots lock_roots(const Batch& batch, const Roots& roots, const sql::Rows& candidates) {
  const Node& node = batch.plan.nodes[roots.node];
  const Family& family = batch.plan.family_of(node);
  // Kept rows are the ones in use, so they are left out before anything is locked.
  const sql::Rows wanted =
      without_kept(batch, roots, family, batch.counted_rows.present(node.family, candidates, 0));
  LockedRoots locked{sql::Rows(node.columns.size()), sql::Rows(wanted.width())};
  if (wanted.empty()) return locked;

  const auto select = [&](const sql::Columns& by, const sql::Rows& rows, std::size_t at,
                          sql::Lock lock) {
    return batch.tx.query(
        select_roots(batch.dialect(), batch.plan, roots, by, rows.columns(at, by.size()), lock));
  };
  const sql::Lock lock = batch.dry_run ? sql::Lock::none : sql::Lock::skip;
  locked.rows = select(family.handle, wanted, family.handle_at(), lock);
  sql::Rows rest = missing(wanted, locked.rows, family);
  if (!rest.empty() && family.handle != family.identity) {
    // An update since the scan has moved them from their addresses.
    locked.rows.append(select(family.identity, rest, 0, lock));
    rest = missing(rest, locked.rows, family);
  }
  if (batch.dry_run) return locked;
  if (!rest.empty()) {
    locked.busy = select(family.identity, rest, 0, sql::Lock::none).columns(0, rest.width());
  }
  locked.rows = without_kept(batch, roots, family, std::move(locked.rows));
  return locked;
}

Found lock_linked(const Batch& batch, BatchRows& batch_rows, const Step& step, Keys keys,
                  const sql::Columns& columns) {
  Found found{&step, sql::Rows(1 + columns.size()), std::move(keys.owners)};
  if (keys.values.empty() || step.far().table().is_remote) return found;
  if (step.link->edits_value) found.keys = keys.values;
  const bool skips_locked = batch.mode == BatchMode::skip_locked;
  const sql::Lock lock = skips_locked ? sql::Lock::skip : sql::Lock::wait;
  found.rows = batch.tx.query(statements::follow(batch.dialect(), step, keys.values, columns,
                                                 batch.max_rows + 1,
                                                 batch.dry_run ? sql::Lock::none : lock));
  if (std::ssize(found.rows) > batch.max_rows) throw Overflow();
  if (skips_locked && !batch.dry_run) stop_owners_of_skipped(batch, batch_rows, found, keys.values);
  found.rows = batch.counted_rows.present(step.family, std::move(found.rows), 1);
  return found;
}

sql::Sql select_roots(const sql::Dialect& dialect, const Plan& plan, const Roots& roots,
                      const sql::Columns& by, const sql::Rows& keys, sql::Lock lock) {
  return statements::select(dialect, sql::match_own(roots.relation, by, keys),
                            plan.nodes[roots.node].columns, roots.condition, lock);
}

sql::Sql remove_roots(const sql::Dialect& dialect, const Plan& plan, const Roots& roots,
                      const sql::Columns& by, const sql::Rows& keys) {
  const Node& node = plan.nodes[roots.node];
  const sql::Sql filter =
      sql::all_of({statements::among(dialect, roots.relation, by, keys), roots.condition});
  return statements::remove_returning(
      dialect, roots.relation, filter,
      steps_after_roots(plan, roots).empty() ? sql::Columns() : node.columns);
}

std::vector<const Step*> steps_after_roots(const Plan& plan, const Roots& roots) {
  std::vector<const Step*> steps;
  for (const Step& step : plan.nodes[roots.node].steps) {
    if (!roots.engine_cascades || !is_native_cascade(plan, step)) steps.push_back(&step);
  }
  return steps;
}

}  // namespace sexton::cascade
