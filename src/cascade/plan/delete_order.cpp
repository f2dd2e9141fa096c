#include "cascade/plan/delete_order.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/components.h"

namespace sexton::cascade {
namespace {

// For each family that loses rows, the families among them whose foreign keys refer to it.
Adjacency referring_families(const Plan& plan) {
  std::map<const sql::Table*, std::uint32_t> deleted;
  for (const Node& node : plan.nodes)
    deleted[plan.family_of(node).table] = std::uint32_t(node.family);
  Adjacency referrers(plan.families.size());
  for (const graph::Constraint& key : plan.graph->constraints) {
    const auto from = deleted.find(&key.from.table().family());
    const auto to = deleted.find(&key.to.table().family());
    if (from != deleted.end() && to != deleted.end()) referrers[to->second].push_back(from->second);
  }
  return referrers;
}

// Lists indirect referrers too, in ascending order, so that the order of deletes does not depend on
// the order in which the catalog lists foreign keys.
Adjacency with_indirect(const Adjacency& direct) {
  Adjacency all;
  for (const std::vector<std::uint32_t>& referrers : direct) {
    std::set<std::uint32_t> reached;
    for_each_component(direct, referrers, [&](std::span<const std::uint32_t> families) {
      reached.insert(families.begin(), families.end());
    });
    all.emplace_back(reached.begin(), reached.end());
  }
  return all;
}

}  // namespace

std::vector<Group> delete_order(const Plan& plan) {
  const Adjacency referrers = with_indirect(referring_families(plan));
  std::vector<std::uint32_t> farthest_first;
  for (std::size_t i = plan.nodes.size(); i-- > 0;)
    farthest_first.push_back(std::uint32_t(plan.nodes[i].family));
  std::vector<Group> groups;
  for_each_component(referrers, farthest_first, [&](std::span<const std::uint32_t> families) {
    Group group{.cyclic =
                    std::ranges::binary_search(referrers[families.front()], families.front())};
    for (std::size_t i = plan.nodes.size(); i-- > 0;) {
      if (std::ranges::binary_search(families, std::uint32_t(plan.nodes[i].family)))
        group.nodes.push_back(i);
    }
    groups.push_back(std::move(group));
  });
  return groups;
}

}  // namespace sexton::cascade
