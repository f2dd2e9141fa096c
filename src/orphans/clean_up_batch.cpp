#include "orphans/clean_up_batch.h"

#include <fmt/core.h>

#include "base/entity_id.h"
#include "cascade/delete/changing.h"
#include "cascade/plan/statements.h"
#include "cascade/walk/locking.h"
#include "graph/embedded_ids.h"
#include "orphans/spellings.h"
#include "store/orphan_tasks.h"

namespace sexton::orphans {

using sql::Sql;

// The rows are locked by the second call. A parent that arrives after that one comes after the
// clean-up, and one that is soft-deleted is locked, so that it cannot come back before the commit.
std::vector<bool> Recheck::keeps(sql::Transaction& tx, const sql::Columns& identity,
                                 const sql::Rows& keys) const {
  const sql::Dialect& dialect = tx.dialect();
  const Sql referring("{} WHERE {}", dialect.join(sql::match_own(relation(), identity, keys)),
                      scanned_link_.condition);
  const sql::Rows rows = tx.query(
      Sql("SELECT sexton_n, {} FROM {}", scanned_link_.reads(dialect),
          graph::each_reference(dialect, scanned_link_.from(), Sql("sexton_n"), referring)));
  gone = sql::Rows(scanned_link_.from().columns.size());
  store::Findings findings =
      examine(tx, &store_, scanned_link_, rows, 1, locks_ ? sql::Lock::wait : sql::Lock::none);
  if (scanned_link_.entity != nullptr) consult_tombstones(tx, &store_, scanned_link_, findings);
  if (scanned_link_.entity == nullptr) near_.look_for(tx, parents);
  std::vector<bool> kept(keys.size(), true);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const store::Finding& finding = findings[row];
    if (finding.parent_state == store::ParentState::alive || !parents.contains(finding.key))
      continue;
    const std::optional<std::string> doubt = doubt_of(finding);
    if (doubt) {
      doubted[finding.key] = *doubt;
      continue;
    }
    kept.at(rows.at(row, 0).integer()) = false;
    gone.add(rows, row, 1, gone.width());
  }
  return kept;
}

std::optional<std::string> Recheck::doubt_of(const store::Finding& finding) const {
  // A parent that is soft-deleted is near to its own key.
  if (finding.parent_state == store::ParentState::soft_deleted) return std::nullopt;
  if (near_.has(finding.key)) return "a parent has nearly the same key, in another spelling";
  if (finding.parent_state == store::ParentState::tombstoned) return std::nullopt;
  sql::Rows key(scanned_link_.entity == nullptr ? scanned_link_.from().columns.size() : 1);
  scanned_link_.entity == nullptr ? key.add_fingerprinted(finding.key, key.width())
                                  : key.add({sql::Storage::text, split_id(finding.key).id});
  if (means_nobody(key.at(0, key.width() - 1))) {
    return "their key is empty, 0 or -1, which may stand for \"nobody\": leave them out with the "
           "link's `when`";
  }
  const graph::Link& link = *scanned_link_.link;
  for (std::size_t i = 0; i < key.width(); ++i) {
    const std::size_t at = link.from.columns.size() - key.width() + i;
    if (!may_be_other_text(*link.from.columns[at], *link.to.columns[at], key.at(0, i))) continue;
    return "what they hold in the ID's place does not look like an ID: leave them out with the "
           "link's `when`";
  }
  return std::nullopt;
}

std::string CleanUpTask::reason() const {
  return fmt::format("orphan task {}", task_);
}

cascade::Outcome CleanUpTask::run(const cascade::Batch& given, const sql::Rows& candidates) {
  cascade::Batch batch = given;
  if (publisher != nullptr) {
    batch.on_deleted = [&](const cascade::BatchRows& scope,
                           const std::vector<std::uint32_t>& owners) {
      publisher->announce(batch.tx, scope, owners, reason());
    };
  }
  cascade::Outcome outcome = scanned_link_.link->action == graph::Action::remove
                                 ? cascade::delete_roots(batch, batch.plan.roots[0], candidates)
                                 : update(batch, candidates);
  if (!batch.dry_run && total(outcome.counts) > 0) count(batch.tx, outcome.counts, outcome.roots);
  return outcome;
}

cascade::Outcome CleanUpTask::update(const cascade::Batch& batch,
                                     const sql::Rows& candidates) const {
  const cascade::Roots& roots = batch.plan.roots[0];
  const cascade::Node& node = batch.plan.nodes[roots.node];
  const cascade::Family& family = batch.plan.family_of(node);
  const bool redacts = scanned_link_.link->action == graph::Action::redact;
  cascade::LockedRoots locked = cascade::lock_roots(batch, roots, candidates);
  cascade::Outcome outcome;
  if (!locked.busy.empty())
    outcome.staying.push_back({cascade::locked_by_others(), std::move(locked.busy)});
  sql::Rows rows = locked.rows.columns(0, family.reference().size());
  for (const cascade::KeepRule* keep_rule : node.keep_rules) {
    if (rows.empty()) break;
    const std::vector<bool> kept =
        keep_rule->keeps(batch.tx, family.identity, rows.columns(0, family.identity.size()));
    std::vector<std::uint32_t> held;
    std::vector<std::uint32_t> others;
    for (std::uint32_t row = 0; row < kept.size(); ++row)
      (kept[row] ? held : others).push_back(row);
    if (!held.empty()) outcome.staying.push_back({{keep_rule->cause()}, rows.pick(held)});
    rows = rows.pick(others);
  }
  if (rows.empty()) return outcome;
  const sql::Rows keys = rows.columns(0, family.identity.size());
  batch.before_update({.rows = sql::match_own(node.relation, family.identity, keys),
                       .links = {scanned_link_.link}});
  const Sql statement =
      cascade::statements::update(batch.dialect(), {scanned_link_.link}, family.handle,
                                  rows.columns(family.handle_at(), family.handle.size()),
                                  {{scanned_link_.link, recheck_.gone}});
  outcome.roots = batch.dry_run ? std::ssize(rows) : batch.tx.execute(statement);
  if (outcome.roots < std::ssize(rows)) {
    throw sql::Failure(
        sql::Cause::rejected,
        fmt::format("a trigger or rule kept a row of {} as it was", family.table->label));
  }
  TableCounts& counts = outcome.counts[family.table->label];
  (redacts ? counts.redacted : counts.nullified) = outcome.roots;
  return outcome;
}

void CleanUpTask::count(sql::Transaction& tx, const Counts& counts, std::int64_t orphans) {
  store::OrphanTask task = store::lock_task(tx, store_, task_);
  if (task.status != store::OrphanTask::Status::approved)
    throw cascade::Halted(cascade::Halt::outdated);
  add(task.counts, counts);
  counted_ = total(task.counts);
  store::save_task(tx, store_, task);
  store::count_cleaned(tx, store_, scanned_link_.id, orphans);
}

bool CleanUpTask::took_effect(sql::Transaction& tx, const cascade::Outcome& /*outcome*/) {
  return total(store::lock_task(tx, store_, task_).counts) == counted_;
}

void CleanUpTask::stay(const cascade::KeptRoots& staying) {
  sets_aside&& staying.cause.too_large ? oversized.push_back(staying) : work_.totals.add(staying);
}

}  // namespace sexton::orphans
