#include "retention/rewrite/eligibility.h"

#include <fmt/core.h>

#include <algorithm>

#include "cascade/delete/batch.h"
#include "retention/planning/eligibility.h"

namespace sexton::retention {
namespace {

std::optional<std::string> why_not_joined(const cascade::Step& step) {
  const std::string far = graph::describe(step.far());
  if (step.finds_duplicates) return std::nullopt;
  if (step.link->when_has_query) return fmt::format("the `when` of {} has a query", far);
  if (step.far().embedded_id) return fmt::format("{} holds its IDs inside other values", far);
  if (step.link->has_period) return fmt::format("{} refers to a period", far);
  if (!has_same_types(step)) return fmt::format("{} differs in type from its parent's key", far);
  return std::nullopt;
}

std::optional<std::string> why_not_truncated(const cascade::Plan& plan, const cascade::Node& node) {
  const std::string& label = node.relation.table->label;
  if (node.redaction != nullptr) return fmt::format("rows of {} are redacted, not deleted", label);
  if (plan.family_of(node).observed) {
    return fmt::format(
        "each deleted row of {} is archived, sent to a target or announced to other services",
        label);
  }
  if (!node.collects.empty()) return fmt::format("a link from {} has `collect`", label);
  for (const cascade::Step& step : node.steps) {
    if (auto why = why_not_joined(step)) return why;
  }
  return std::nullopt;
}

// A policy keeps none of its own roots, so it is asked only about rows that a link leads to.
sql::Rewriting::Member member_of(const cascade::Plan& plan, const Task& task, std::size_t index,
                                 bool is_dependent) {
  const cascade::Node& node = plan.nodes[index];
  std::vector<const cascade::KeepRule*> rules;
  if (index == task.roots->node) rules = task.roots->keep_rules;
  for (const cascade::KeepRule* rule : node.keep_rules) {
    if ((is_dependent || rule->outranks_roots()) && std::ranges::count(rules, rule) == 0)
      rules.push_back(rule);
  }
  sql::Rewriting::Member member{node.relation.table, plan.family_of(node).identity};
  if (rules.empty()) return member;
  member.keeps = [rules, identity = member.identity](sql::Transaction& tx, const sql::Rows& keys) {
    std::vector<bool> kept(keys.size());
    try {
      for (const cascade::KeepRule* rule : rules) {
        const std::vector<bool> by_rule = rule->keeps(tx, identity, keys);
        for (std::size_t row = 0; row < kept.size(); ++row) kept[row] = kept[row] || by_rule[row];
      }
    } catch (const cascade::Overflow&) {
      // The batches will ask about fewer of them at a time.
      kept.assign(kept.size(), true);
    }
    return kept;
  };
  return member;
}

// The `when` of a step that finds duplicates is left out, which leaves more roots to the batches.
sql::Rewriting describe_tree(const cascade::Plan& plan, const Task& task) {
  using Effect = sql::Rewriting::Reference::Effect;
  const std::vector<std::size_t> nodes = cascade::reach(plan, task.roots->node);
  sql::Rewriting rewriting{.expired = task.roots->condition};
  std::vector<bool> is_dependent(plan.nodes.size());
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    for (const cascade::Step& step : plan.nodes[nodes[place]].steps) {
      sql::Rewriting::Reference& reference = rewriting.references.emplace_back();
      reference.rows = {step.far().relation, step.far().columns, step.near().columns,
                        step.finds_duplicates ? sql::Sql() : step.link->when};
      reference.effect = step.node                                      ? Effect::remove
                         : step.link->action == graph::Action::restrict ? Effect::restrict
                                                                        : Effect::update;
      reference.to = place;
      const auto from = std::ranges::find_if(nodes, [&](std::size_t each) {
        return plan.nodes[each].relation.table == step.far().relation.table;
      });
      if (from != nodes.end()) reference.from = std::size_t(from - nodes.begin());
      if (step.node) is_dependent[*step.node] = true;
    }
  }
  for (const std::size_t node : nodes)
    rewriting.members.push_back(member_of(plan, task, node, is_dependent[node]));
  return rewriting;
}

}  // namespace

RewriteEligibility rewrite_eligibility(sql::Connection& db, const cascade::Plan& plan,
                                       const Task& task, const cascade::Protection& protection) {
  const sql::Traits& traits = db.dialect().traits();
  sql::Rewriter* rewriter = db.layout() == nullptr ? nullptr : db.layout()->rewriter();
  if (rewriter == nullptr) {
    return {traits.single_writer
                ? traits.name + " returns disk only by VACUUM, which rewrites the file by itself"
                : traits.name +
                      " commits a TRUNCATE at once, so a crash would lose the rows that stay"};
  }
  if (auto why = why_each_delete_counts(protection)) return {std::move(why)};
  if (graph::has_query(task.roots->condition)) return {"a `where` on its table has a query"};
  for (const std::size_t node : cascade::reach(plan, task.roots->node)) {
    if (auto why = why_not_truncated(plan, plan.nodes[node])) return {std::move(why)};
  }
  RewriteEligibility eligibility{.rewriting = describe_tree(plan, task)};
  sql::Transaction tx(db, {.read_only = true});
  eligibility.refusal = rewriter->obstacle(tx, eligibility.rewriting);
  return eligibility;
}

}  // namespace sexton::retention
