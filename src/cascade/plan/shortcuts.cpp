#include "cascade/plan/shortcuts.h"

#include <algorithm>

#include "cascade/plan/key_checks.h"
#include "graph/indexes.h"

namespace sexton::cascade {
namespace {

using graph::Action;

template <typename Test>
bool any_step(const Plan& plan, Test holds) {
  return std::ranges::any_of(plan.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.steps, holds) || std::ranges::any_of(node.collects, holds) ||
           std::ranges::any_of(node.holders, holds);
  });
}

bool has_triggers(const Family& family) {
  return std::ranges::any_of(family.table->members(), [&](const sql::Table* member) {
    return (family.deleted && member->delete_triggers) ||
           (family.updated && member->update_triggers);
  });
}

bool is_leaf(const Plan& plan, std::size_t index) {
  const Family& family = plan.families[index];
  const bool ends_here = std::ranges::all_of(plan.nodes, [&](const Node& node) {
    return node.family != index || node.only_redacts ||
           (node.redaction == nullptr && node.steps.empty() && node.collects.empty() &&
            node.holders.empty() && node.keep_rules.empty());
  });
  const bool only_deleted = !any_step(plan, [&](const Step& step) {
    return step.family == index && (step.link->action != Action::remove || step.link->collect);
  });
  return family.deleted && !family.has_triggers && ends_here && only_deleted;
}

bool is_revisited(const Plan& plan, std::size_t index) {
  int ways = 0;
  for (const Roots& roots : plan.roots) {
    if (plan.nodes[roots.node].family != index) continue;
    const bool twins = plan.families[index].address == sql::Address::Kind::content;
    ways += plan.blocks_can_lift || twins ? 2 : 1;
  }
  any_step(plan, [&](const Step& step) {
    const bool has_one_parent = graph::is_unique(step.near()) && !step.far().embedded_id;
    if (step.family == index) ways += !step.upward && has_one_parent ? 1 : 2;
    return false;
  });
  return ways > 1;
}

// Whether nothing can block the roots, or needs them in place while their dependents go.
bool needs_no_walk(const Plan& plan, const Roots& roots) {
  const Node& node = plan.nodes[roots.node];
  const Family& family = plan.family_of(node);
  const auto updates_them = [&](const Step& step) {
    return step.family == node.family && !step.link->set.empty();
  };
  if (family.has_triggers) return false;
  if (!node.only_redacts && (node.redaction != nullptr || any_step(plan, updates_them)))
    return false;
  if (!roots.keep_rules.empty() || !node.collects.empty()) return false;
  // MySQL lets no DELETE read its own table, and a condition may read the leaves that it takes.
  if (graph::has_query(roots.condition)) return false;
  return std::ranges::none_of(node.keep_rules, &KeepRule::outranks_roots);
}

void choose_for_roots(const Plan& plan, Roots& roots, const sql::Traits& traits) {
  if (!needs_no_walk(plan, roots)) return;
  const Node& node = plan.nodes[roots.node];
  if (node.only_redacts) {
    roots.at_once = roots.at_once_if_unique = true;
    return;
  }
  const Family& family = plan.family_of(node);
  const bool has_only_leaves = std::ranges::all_of(node.steps, [&](const Step& step) {
    return step.finds_duplicates || (traits.delete_returning && plan.families[step.family].leaf);
  });
  const bool is_unchecked = family.key_checks == sql::KeyChecks::skipped;
  roots.at_once_if_unique = has_only_leaves && !is_referred_to(plan, family);
  roots.at_once = (roots.at_once_if_unique || (has_only_leaves && is_unchecked)) &&
                  std::ranges::none_of(node.steps, &Step::finds_duplicates);
  // The engine's check of a key visits each deleted referrer, and so costs as much as its cascade.
  roots.engine_cascades = !is_unchecked && !cascaded_nodes(plan, roots.node).empty();
}

}  // namespace

void choose_shortcuts(Plan& plan, const sql::Traits& traits) {
  for (Family& family : plan.families) family.has_triggers = has_triggers(family);
  const bool triggers = std::ranges::any_of(plan.families, &Family::has_triggers);
  const bool queries = any_step(plan, [](const Step& step) { return step.link->when_has_query; });
  choose_key_checks(plan, traits);
  plan.blocks_can_lift = any_step(plan, [&](const Step& step) {
    const Family& far = plan.families[step.family];
    return step.upward || (step.link->action == Action::restrict && (far.deleted || far.updated));
  });
  for (std::size_t i = 0; i < plan.families.size(); ++i) {
    Family& family = plan.families[i];
    family.leaf = !queries && is_leaf(plan, i);
    family.revisited = is_revisited(plan, i);
    // A trigger on any table could move a locked row to another address.
    const sql::Table& table = *family.table;
    if (!triggers && table.address.kind == sql::Address::Kind::physical && table.children.empty()) {
      family.handle = {&table.address.column};
    }
  }
  for (Roots& roots : plan.roots) choose_for_roots(plan, roots, traits);
}

}  // namespace sexton::cascade
