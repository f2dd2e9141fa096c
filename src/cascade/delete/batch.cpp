#include "cascade/delete/batch.h"

#include <map>
#include <numeric>

#include "cascade/delete/apply.h"
#include "cascade/delete/engine_cascade.h"
#include "cascade/delete/leaves.h"
#include "cascade/delete/redact_at_once.h"
#include "cascade/plan/statements.h"
#include "cascade/walk/batch_rows.h"
#include "cascade/walk/batch_walk.h"
#include "cascade/walk/blocked_rows.h"
#include "cascade/walk/locking.h"

namespace sexton::cascade {
namespace {

// The roots' own DELETE checks their condition and locks them. Returns what their links need.
sql::Rows delete_root_rows(const Batch& batch, const Roots& roots, const sql::Rows& candidates,
                           Outcome& outcome) {
  const Node& node = batch.plan.nodes[roots.node];
  const Family& family = batch.plan.family_of(node);
  const bool returns_rows = !steps_after_roots(batch.plan, roots).empty();
  sql::Rows gone(node.columns.size());
  const auto remove = [&](const sql::Columns& by, const sql::Rows& keys) {
    const sql::Sql statement = remove_roots(batch.dialect(), batch.plan, roots, by, keys);
    if (!returns_rows) return batch.tx.execute(statement);
    const sql::Rows rows = batch.tx.query(statement);
    gone.append(rows);
    return std::int64_t(rows.size());
  };
  const auto remove_all = [&] {
    outcome.roots =
        remove(family.handle, candidates.columns(family.handle_at(), family.handle.size()));
    // An update since the scan has moved a row from its address.
    if (outcome.roots < std::ssize(candidates) && family.handle != family.identity) {
      outcome.roots += remove(family.identity, outcome.witnesses);
    }
  };
  family.key_checks == sql::KeyChecks::skipped ? batch.without_key_checks(remove_all)
                                               : remove_all();
  return gone;
}

Outcome delete_at_once(const Batch& batch, const Roots& roots, const sql::Rows& candidates) {
  const Node& node = batch.plan.nodes[roots.node];
  const Family& family = batch.plan.family_of(node);
  Outcome outcome{.witnesses = candidates.columns(0, family.identity.size())};
  std::optional<EngineCascade> cascade;
  if (roots.engine_cascades) cascade.emplace(batch, roots);
  const sql::Rows gone = delete_root_rows(batch, roots, candidates, outcome);
  if (cascade) outcome.counts = cascade->counts();
  outcome.counts[family.table->label].deleted = outcome.roots;

  std::vector<RowId> ids(gone.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::int64_t room = batch.max_rows - total(outcome.counts);
  if (cascade && room < 0) throw Overflow();
  LeafDeleter leaves(batch, outcome.counts, room);
  for (const Step* step : steps_after_roots(batch.plan, roots)) {
    leaves.add(*step, keys_of(node, *step, gone, ids, 0, [](RowId) { return true; }).values);
  }
  leaves.flush();
  return outcome;
}

bool goes_at_once(const Batch& batch, const Roots& roots) {
  if (batch.dry_run) return false;
  if (roots.engine_cascades) return batch.mode == BatchMode::quick;
  const Family& family = batch.plan.family_of(batch.plan.nodes[roots.node]);
  return roots.at_once && (batch.mode != BatchMode::skip_locked || !family.lockable);
}

// Sorts the batch's own roots, the first `count` of their node, into deleted and staying.
void account_for_roots(const BatchRows& batch_rows, const Resolution& resolution, std::size_t node,
                       std::size_t count, Outcome& outcome) {
  const Family& family = batch_rows.plan().family_of(batch_rows.plan().nodes[node]);
  const std::size_t width = family.reference().size();
  std::map<CauseId, sql::Rows> staying;
  outcome.witnesses = sql::Rows(family.identity.size());
  for (std::size_t row = 0; row < count; ++row) {
    const CauseId cause = resolution.blocked[batch_rows.ids(node)[row]];
    sql::Rows& rows =
        cause == no_cause ? outcome.witnesses : staying.try_emplace(cause, width).first->second;
    rows.add(batch_rows.rows(node), row, 0, rows.width());
  }
  outcome.roots = std::ssize(outcome.witnesses);
  for (auto& [cause, rows] : staying)
    outcome.staying.push_back({batch_rows.cause(cause), std::move(rows)});
}

void set_aside_blocked(const Batch& batch, const Roots& roots, sql::Rows& rows, Outcome& outcome) {
  const Family& family = batch.plan.family_of(batch.plan.nodes[roots.node]);
  std::vector<std::uint32_t> rest;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    const auto cause = batch.blocked->find(rows.fingerprint(row, 0, family.identity.size()));
    if (!cause) {
      rest.push_back(row);
      continue;
    }
    if (outcome.staying.empty() || outcome.staying.back().cause.text != cause->text)
      outcome.staying.push_back({*cause, sql::Rows(family.reference().size())});
    sql::Rows& staying = outcome.staying.back().roots;
    staying.add(rows, row, 0, staying.width());
  }
  rows = rows.pick(rest);
}

}  // namespace

Cause locked_by_others() {
  return {.text = "another transaction has locked it or one of its dependents", .locked = true};
}

bool Batch::leaves_unread(const Step& step) const {
  const Family& family = plan.families[step.family];
  if (!family.leaf || (checks_tenants && family.tenant != nullptr)) return false;
  return dry_run ? !family.revisited : mode != BatchMode::skip_locked || !family.lockable;
}

// After a failure, the end of the transaction turns the checks on.
void Batch::without_key_checks(const std::function<void()>& deletes) const {
  const sql::Sql off = dialect().set_key_checks(false);
  if (!off.empty()) tx.execute(off);
  deletes();
  if (!off.empty()) tx.execute(dialect().set_key_checks(true));
}

void Batch::before_update(const Changing& changing) const {
  if (dry_run) return;
  if (archiver != nullptr) archiver->before_update(tx, changing);
  if (on_updating) on_updating(changing);
}

Outcome delete_roots(const Batch& batch, const Roots& roots, const sql::Rows& candidates) {
  if (goes_at_once(batch, roots))
    return (roots.redaction != nullptr ? redact_at_once : delete_at_once)(batch, roots, candidates);

  LockedRoots locked = lock_roots(batch, roots, candidates);
  Outcome outcome;
  if (batch.blocked != nullptr) set_aside_blocked(batch, roots, locked.rows, outcome);
  BatchRows batch_rows(batch.plan, batch.max_rows);
  add_roots(batch_rows, roots, locked.rows);
  const std::size_t own_roots = batch_rows.size();
  walk_batch(batch, batch_rows);
  const Resolution resolution = resolve(batch_rows.row_graph);
  if (batch.blocked != nullptr) batch.blocked->record(batch_rows, batch.blocked_family);

  apply(batch, batch_rows, resolution, outcome);
  account_for_roots(batch_rows, resolution, roots.node, own_roots, outcome);
  if (!locked.busy.empty()) outcome.staying.push_back({locked_by_others(), std::move(locked.busy)});
  return outcome;
}

}  // namespace sexton::cascade
