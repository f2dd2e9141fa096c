#include "cascade/plan/redacted_nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/assignments.h"

namespace sexton::cascade {
namespace {

void check_references_of(const Plan& plan, const Node& kept, const std::vector<std::size_t>& tree) {
  for (const graph::Link& link : plan.graph->links) {
    const bool binds = link.collect || link.action == graph::Action::remove ||
                       link.action == graph::Action::restrict;
    const auto loses_rows = [&](std::size_t index) {
      const Node& node = plan.nodes[index];
      return node.redaction == nullptr && graph::overlaps(node.relation, link.to.relation);
    };
    if (!binds || !graph::overlaps(link.from.relation, kept.relation) ||
        graph::sets_any(*kept.redaction, link.from.columns) ||
        std::ranges::none_of(tree, loses_rows))
      continue;
    throw kept.redaction->place.error(
        fmt::format("its row stays, but {} may refer to a row of {} that goes with it",
                    graph::describe(link.from), link.to.table().label),
        fmt::format("add `{}: null` to `redact`, or give that link `on_delete: nullify`",
                    link.from.columns.back()->name));
  }
}

}  // namespace

const graph::Link* redaction_after(const graph::Graph& graph, const Node& near, const Step& step) {
  const graph::Link* redaction = graph::find_redaction(graph, step.far().relation);
  const bool can_stay = redaction != nullptr && (step.upward || near.redaction != nullptr ||
                                                 graph::sets_any(*redaction, step.far().columns));
  return can_stay ? redaction : nullptr;
}

void check_redacted_nodes(const Plan& plan) {
  for (const Roots& roots : plan.roots) {
    if (!roots.are_erased) continue;
    const std::vector<std::size_t> tree = reach(plan, roots.node);
    for (const std::size_t node : tree) {
      if (plan.nodes[node].redaction != nullptr) check_references_of(plan, plan.nodes[node], tree);
    }
  }
}

}  // namespace sexton::cascade
