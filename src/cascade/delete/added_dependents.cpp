#include "cascade/delete/added_dependents.h"

#include <map>

#include "cascade/plan/statements.h"
#include "cascade/walk/batch_walk.h"

namespace sexton::cascade {
namespace {

// A `when` with a subquery may select other rows now that some are deleted. Those rows must stay.
bool can_be_followed_again(const Step& step) {
  return !step.link->when_has_query && (step.node || !step.link->set.empty());
}

sql::Rows follow_again(const Batch& batch, Step step, const sql::Rows& keys) {
  const Family& family = batch.plan.families[step.family];
  if (step.link->action == graph::Action::redact)
    step.unfinished = statements::unredacted(batch.dialect(), *step.link);
  const sql::Columns columns =
      step.node ? batch.plan.nodes[*step.node].columns : family.reference();
  return batch.tx.query(statements::follow(batch.dialect(), step, keys, columns, batch.max_rows + 1,
                                           family.lockable ? sql::Lock::wait : sql::Lock::none));
}

}  // namespace

std::optional<AddedDependents> find_added_dependents(
    const Batch& batch, const BatchRows& batch_rows, const Resolution& resolution, std::size_t node,
    std::int64_t room, const std::set<const Step*>& deferred, const IsHandled& is_handled) {
  const Plan& plan = batch.plan;
  AddedDependents added{BatchRows(plan, room)};
  for (const Step& step : plan.nodes[node].steps) {
    if (!can_be_followed_again(step) || deferred.contains(&step)) continue;
    const Keys keys = keys_of(plan.nodes[node], step, batch_rows.rows(node), batch_rows.ids(node),
                              0, [&](RowId row) { return resolution.to_delete[row]; });
    if (keys.values.empty()) continue;
    const sql::Rows rows = follow_again(batch, step, keys.values);
    const std::size_t width = plan.families[step.family].identity.size();
    Found found{&step, sql::Rows(rows.width()), std::vector<RowId>(keys.owners.size())};
    if (step.link->edits_value) found.keys = keys.values;
    std::map<std::size_t, RowId> anchors;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (is_handled(step, rows.fingerprint(row, 1, width))) continue;
      const auto key = std::size_t(rows.at(row, 0).integer());
      if (!anchors.contains(key)) {
        found.owners[key] = anchors[key] = added.batch_rows.add_anchor();
        added.parents.push_back(keys.owners[key]);
      }
      if (step.node) {
        added.batch_rows.row_graph.takes.push_back(
            {anchors[key], added.batch_rows.add(*step.node, rows, row, 1)});
      } else {
        found.rows.add(rows, row, 0, rows.width());
      }
    }
    if (!found.rows.empty()) added.batch_rows.updates.push_back(std::move(found));
  }
  if (added.parents.empty()) return std::nullopt;
  walk_batch(batch, added.batch_rows);
  // Other roots would have to go first, and this batch does not account for them.
  if (added.batch_rows.row_graph.roots.size() > added.parents.size()) return std::nullopt;
  return added;
}

}  // namespace sexton::cascade
