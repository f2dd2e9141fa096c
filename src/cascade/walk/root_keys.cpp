#include "cascade/walk/root_keys.h"

#include <algorithm>

#include "cascade/delete/apply.h"
#include "cascade/walk/batch_rows.h"
#include "cascade/walk/batch_walk.h"
#include "cascade/walk/locking.h"
#include "cascade/walk/tenant_check.h"

namespace sexton::cascade {
namespace {

void add_root_keys(const Batch& batch, BatchRows& batch_rows, const RootKeys& root_keys) {
  const Found found =
      lock_linked(batch, batch_rows, *root_keys.step, {root_keys.keys, root_keys.owners},
                  batch.plan.nodes[root_keys.node].columns);
  for (std::size_t row = 0; root_keys.take_rows && row < found.rows.size(); ++row) {
    batch_rows.row_graph.takes.push_back(
        {found.owner(row), batch_rows.add(root_keys.node, found.rows, row, 1)});
  }
  const auto [absent, owners] = absent_rows(batch.plan, root_keys, found.rows);
  for (std::size_t row = 0; row < absent.size(); ++row) {
    batch_rows.row_graph.takes.push_back(
        {owners[row],
         batch_rows.add_absent(root_keys.node, absent, row, root_keys.absent_is_restricted)});
  }
}

}  // namespace

Tenants tenants_of(const std::vector<RootKeys>& root_keys) {
  Tenants tenants;
  for (const RootKeys& each : root_keys) tenants.insert(each.tenants.begin(), each.tenants.end());
  return tenants;
}

std::pair<sql::Rows, std::vector<std::uint32_t>> absent_rows(const Plan& plan,
                                                             const RootKeys& root_keys,
                                                             const sql::Rows& found) {
  const Node& node = plan.nodes[root_keys.node];
  std::vector<bool> present(root_keys.keys.size(), root_keys.skips_absent);
  for (std::size_t row = 0; row < found.size(); ++row)
    present.at(found.at(row, 0).integer()) = true;
  sql::Rows rows(node.columns.size());
  std::vector<std::uint32_t> owners;
  std::vector<sql::Cell> cells(rows.width());
  if (node.member_at && !root_keys.skips_absent) {
    cells[*node.member_at] = {sql::Storage::text, root_keys.step->near().table().member_id};
  }
  for (std::size_t key = 0; key < present.size(); ++key) {
    if (present[key]) continue;
    for (std::size_t i = 0; i < root_keys.keys.width(); ++i)
      cells[root_keys.step->key[i]] = root_keys.keys.at(key, i);
    for (const sql::Cell cell : cells) rows.add(cell);
    owners.push_back(root_keys.owners[key]);
  }
  return {std::move(rows), std::move(owners)};
}

Outcome delete_trees(const Batch& batch, const std::vector<RootKeys>& root_keys,
                     std::size_t owners) {
  const Tenants tenants = tenants_of(root_keys);
  Batch checking = batch;
  checking.checks_tenants = !tenants.empty();
  checking.max_rows = std::min(batch.max_rows, batch.max_rows_read.value_or(batch.max_rows));
  BatchRows batch_rows(checking.plan, checking.max_rows);
  // An anchor's row id is its owner's number.
  while (batch_rows.size() < owners) batch_rows.add_anchor();
  for (const RootKeys& each : root_keys) add_root_keys(checking, batch_rows, each);
  walk_batch(checking, batch_rows);
  stop_at_other_tenants(checking, batch_rows, tenants);
  const Resolution resolution = resolve(batch_rows.row_graph);

  Outcome outcome;
  // The leaves are not held in memory, so only the transaction's limit applies to them.
  batch_rows.add_room(batch.max_rows - checking.max_rows);
  checking.max_rows = batch.max_rows;
  apply(checking, batch_rows, resolution, outcome);
  for (RowId owner = 0; owner < owners; ++owner) {
    if (resolution.blocked[owner] == no_cause) {
      ++outcome.roots;
    } else {
      outcome.staying.push_back({batch_rows.cause(resolution.blocked[owner]), sql::Rows()});
      outcome.staying.back().roots.add(sql::Value::integer(owner).cell());
    }
  }
  return outcome;
}

}  // namespace sexton::cascade
