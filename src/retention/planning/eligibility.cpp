#include "retention/planning/eligibility.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/indexes.h"

namespace sexton::retention {
namespace {

using cascade::KeepRule;
using cascade::Plan;
using cascade::Step;

bool may_be_held(const cascade::Node& node) {
  return std::ranges::any_of(node.keep_rules, &KeepRule::outranks_roots);
}

// Why a node's rows must be read before they go, holds aside.
std::optional<std::string> why_read(const Plan& plan, const cascade::Node& node) {
  const cascade::Family& family = plan.family_of(node);
  if (family.archived) return "its rows are archived, or sent to a target";
  if (family.has_triggers) return "it has a trigger";
  if (!node.steps.empty() || !node.collects.empty()) return "other rows go with it";
  if (!std::ranges::all_of(node.keep_rules, &KeepRule::outranks_roots)) {
    return "it has a policy of its own";
  }
  if (family.leaf || may_be_held(node)) return std::nullopt;
  return "it also has a link that does not just delete, or is announced, or a `when` has a query";
}

std::optional<std::string> why_not_swept(const Plan& plan, const Step& step) {
  if (step.far().embedded_id) return "its IDs are inside values";
  if (has_foreign_key(plan, step)) return "a foreign key is in force";
  if (!graph::is_unique(step.near())) {
    return fmt::format("no index makes {} unique", graph::describe(step.near()));
  }
  return why_read(plan, plan.nodes[*step.node]);
}

std::optional<std::string> why_not_at_once(const Plan& plan, const Task& task, bool can_rescue) {
  const cascade::Node& node = plan.nodes[task.roots->node];
  const auto is_held = [&](std::size_t each) { return may_be_held(plan.nodes[each]); };
  if (std::ranges::any_of(cascade::reach(plan, task.roots->node), is_held)) {
    return "a legal hold or a pending deletion may protect some of them";
  }
  if (task.family->archived) return "they are archived, or sent to a target";
  if (!task.roots->keep_rules.empty())
    return "keep_newest or a partition's own policy may keep some";
  for (const Step& step : node.steps) {
    const std::string far = graph::describe(step.far());
    if (!can_rescue) return fmt::format("{} could not go in the same transaction", far);
    if (step.finds_duplicates) continue;
    if (!step.node) return fmt::format("the link from {} does not delete", far);
    if (const auto why = why_read(plan, plan.nodes[*step.node])) {
      return fmt::format("{} depends on them, and {}", far, *why);
    }
    if (step.far().embedded_id) return fmt::format("{} has its IDs inside values", far);
    if (!has_same_types(step)) return fmt::format("{} differs in type from its parent's key", far);
    if (!step.members.empty()) return fmt::format("{} refers to only some partitions", far);
  }
  if (task.roots->at_once_if_unique) return std::nullopt;
  return "they are announced to other services or share rows, or `where` has a query";
}

// Survivors are copied out before any row is deleted, so another step would see its rows come back.
bool is_only_way_to(const cascade::Node& node, const Step& step) {
  return std::ranges::count(node.steps, step.family, &Step::family) == 1;
}

}  // namespace

std::optional<std::string> why_each_delete_counts(const cascade::Protection& protection) {
  if (!protection.fence().fires_captures()) return std::nullopt;
  return "an installation of Sexton in another schema may have to capture each DELETE";
}

bool has_same_types(const Step& step) {
  const auto is_unpadded_text = [](const sql::Column* column) {
    return column->type_class == sql::TypeClass::text &&
           (column->type == "text" || column->type.starts_with("character varying"));
  };
  return std::ranges::equal(step.near().columns, step.far().columns, [&](auto* near, auto* far) {
    const bool both_integers =
        near->type_class == sql::TypeClass::integer && far->type_class == sql::TypeClass::integer;
    const bool are_alike =
        near->type == far->type || (is_unpadded_text(near) && is_unpadded_text(far));
    return both_integers || (are_alike && near->collation == far->collation &&
                             near->type_class != sql::TypeClass::other);
  });
}

bool has_foreign_key(const Plan& plan, const Step& step) {
  return std::ranges::any_of(plan.graph->constraints, [&](const graph::Constraint& key) {
    return graph::overlaps(key.from.relation, step.link->from.relation) &&
           graph::overlaps(key.to.relation, step.link->to.relation) &&
           std::ranges::is_permutation(sql::names_of(key.from.columns),
                                       sql::names_of(step.link->from.columns));
  });
}

SweepEligibility sweep_eligibility(const Plan& plan, const Task& task,
                                   const cascade::Protection& protection) {
  SweepEligibility eligibility;
  bool is_held = false;
  for (const std::size_t node : cascade::reach(plan, task.roots->node)) {
    for (const Step& step : plan.nodes[node].steps) {
      if (!step.node) continue;
      std::optional<std::string> why = why_not_swept(plan, step);
      if (!why && protection.is_in_entity_tree(step.near().relation)) {
        why =
            "its rows go with an entity, and no hold or erasure could find them once their "
            "parent had gone";
        is_held = true;
      } else if (!why && !plan.families[step.family].leaf) {
        why = "a legal hold or a pending deletion may protect some of its rows";
        is_held = true;
      }
      if (why) {
        eligibility.exceptions.push_back(
            fmt::format("{} cannot be swept: {}", graph::describe(step.far()), *why));
      } else {
        eligibility.steps.push_back(&step);
      }
    }
  }
  eligibility.is_pointless =
      eligibility.steps.empty() && !eligibility.exceptions.empty() && !is_held;
  return eligibility;
}

PartitionEligibility partition_eligibility(sql::Transaction& tx, sql::Layout* layout,
                                           const Plan& plan, const Task& task,
                                           const cascade::Protection& protection,
                                           std::int64_t max_tree) {
  const sql::Table& table = task.policy->table();
  if (layout == nullptr) return {fmt::format("{} has no partitions", tx.dialect().traits().name)};
  if (const auto obstacle = layout->obstacle(tx, table)) {
    return {fmt::format("{} {}", table.label, *obstacle)};
  }
  const cascade::Node& node = plan.nodes[task.roots->node];
  PartitionEligibility eligibility;
  sql::Clearing clearing{.expired = task.roots->condition, .max_rows = max_tree};
  for (const Step& step : node.steps) {
    if (step.finds_duplicates) {
      clearing.duplicates.push_back({step.far().relation, step.far().columns, step.near().columns});
      continue;
    }
    const bool may_empty =
        step.node && is_only_way_to(node, step) && !layout->obstacle(tx, step.far().table());
    clearing.dependents.push_back({step.far().relation, step.far().columns, step.near().columns,
                                   step.link->when, may_empty, graph::is_unique(step.near())});
    if (may_empty && step.link->when.empty()) eligibility.dependents.push_back(&step.far().table());
  }
  std::optional<std::string> why = why_not_at_once(plan, task, layout->can_rescue());
  if (!why) why = why_each_delete_counts(protection);
  if (why) {
    eligibility.exception = fmt::format(
        "rows of {} go in batches, and a partition only once it is empty: {}", table.label, *why);
    return eligibility;
  }
  const std::int64_t rescue = task.policy->config().rescue.value_or(0);
  if (layout->can_rescue()) {
    clearing.rescue = rescue;
  } else if (rescue > 0) {
    eligibility.exception = fmt::format(
        "{} cannot rescue rows: a partition with any goes in batches", tx.dialect().traits().name);
  }
  eligibility.clearing = std::move(clearing);
  return eligibility;
}

}  // namespace sexton::retention
