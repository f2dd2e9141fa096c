#include "retention/planning/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/indexes.h"
#include "retention/newest.h"

namespace sexton::retention {
namespace {

void add_link_needs(const cascade::Node& node, std::vector<NeededIndex>& needs) {
  for (const auto* steps : {&node.steps, &node.collects, &node.holders}) {
    for (const cascade::Step& step : *steps) {
      if (graph::can_look_up(step.far())) continue;
      needs.push_back({step.far(),
                       fmt::format("each batch reads all of {} to follow its link with {}",
                                   step.far().table().label, step.near().table().label),
                       true});
    }
  }
}

void add_once(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
}

}  // namespace

std::vector<NeededIndex> missing_indexes(const cascade::Plan& plan, const Policy& policy,
                                         const cascade::Roots& roots) {
  std::vector<NeededIndex> needs;
  const std::string& label = policy.table().label;
  if (policy.config().keep_newest && policy.time().sorts_by_time() &&
      !graph::can_walk(newest_index(policy))) {
    needs.push_back({newest_index(policy),
                     fmt::format("each batch reads all of {} to find its newest rows", label),
                     true});
  }
  for (const graph::End& by_time : policy.unindexed_times()) {
    if (!policy.sorts_by_time() || !policy.cutoff()) break;
    needs.push_back({by_time, fmt::format("each run reads all of {} to find expired rows", label)});
  }
  for (const std::size_t node : cascade::reach(plan, roots.node)) {
    add_link_needs(plan.nodes[node], needs);
  }
  return needs;
}

std::vector<std::string> warnings_about(const cascade::Plan& plan, const sql::Traits& traits) {
  std::vector<std::string> lines;
  for (const cascade::Node& node : plan.nodes) {
    for (const cascade::Step& step : node.steps) {
      if (!step.finds_duplicates) continue;
      add_once(lines, fmt::format("no index makes {} unique, so each batch looks for duplicates: a "
                                  "row is blocked while another with its value stays",
                                  graph::describe(step.near())));
    }
    const cascade::Family& family = plan.family_of(node);
    if (family.address == sql::Address::Kind::content) {
      add_once(lines, fmt::format("{} has no key, so each batch searches it by content: a primary "
                                  "key would make this much quicker",
                                  family.table->label));
    }
    if (family.table->hidden_referrers) {
      add_once(lines, fmt::format("{} shows this role only the foreign keys of tables that it may "
                                  "read: grant it SELECT on all of {} to be sure of the plan",
                                  traits.name, family.table->schema));
    }
  }
  return lines;
}

}  // namespace sexton::retention
