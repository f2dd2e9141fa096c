#include "cascade/seeds.h"

#include <algorithm>

#include "cascade/apply.h"
#include "cascade/explore.h"
#include "cascade/locking.h"
#include "cascade/scope.h"

namespace sexton::cascade {
namespace {

void plant(const Batch& batch, Scope& scope, const Seeds& seeds) {
  const Found found = lock_linked(batch, scope, *seeds.step, {seeds.keys, seeds.owners},
                                  batch.plan.nodes[seeds.node].columns);
  for (std::size_t row = 0; seeds.take_rows && row < found.rows.size(); ++row) {
    scope.ties.takes.push_back({found.owner(row), scope.add(seeds.node, found.rows, row, 1)});
  }
  const auto [absent, owners] = absent_rows(batch.plan, seeds, found.rows);
  for (std::size_t row = 0; row < absent.size(); ++row) {
    scope.ties.takes.push_back(
        {owners[row], scope.add_absent(seeds.node, absent, row, seeds.absent_is_restricted)});
  }
}

}  // namespace

std::pair<sql::Rows, std::vector<std::uint32_t>> absent_rows(const Plan& plan, const Seeds& seeds,
                                                             const sql::Rows& found) {
  const Node& node = plan.nodes[seeds.node];
  std::vector<bool> present(seeds.keys.size());
  for (std::size_t row = 0; row < found.size(); ++row)
    present.at(found.at(row, 0).integer()) = true;
  sql::Rows rows(node.columns.size());
  std::vector<std::uint32_t> owners;
  std::vector<sql::Cell> cells(rows.width());
  if (node.member_at) {
    cells[*node.member_at] = {sql::Storage::text, seeds.step->near().table().member_id};
  }
  for (std::size_t key = 0; key < present.size(); ++key) {
    if (present[key]) continue;
    for (std::size_t i = 0; i < seeds.keys.width(); ++i)
      cells[seeds.step->key[i]] = seeds.keys.at(key, i);
    for (const sql::Cell cell : cells) rows.add(cell);
    owners.push_back(seeds.owners[key]);
  }
  return {std::move(rows), std::move(owners)};
}

Outcome delete_trees(const Batch& batch, const std::vector<Seeds>& seeds, std::size_t owners) {
  Scope scope(batch.plan, batch.max_rows);
  // An anchor's row id is its owner's number.
  while (scope.size() < owners) scope.add_anchor();
  for (const Seeds& each : seeds) plant(batch, scope, each);
  explore(batch, scope);
  const Fates fates = settle(scope.ties);

  Outcome outcome;
  apply(batch, scope, fates, outcome);
  for (RowId owner = 0; owner < owners; ++owner) {
    if (fates.blocked[owner] == no_cause) {
      ++outcome.roots;
    } else {
      outcome.staying.push_back({scope.cause(fates.blocked[owner]), sql::Rows()});
      outcome.staying.back().roots.add(sql::Value::integer(owner).cell());
    }
  }
  return outcome;
}

}  // namespace sexton::cascade
