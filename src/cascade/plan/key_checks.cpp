#include "cascade/plan/key_checks.h"

#include <algorithm>

namespace sexton::cascade {
namespace {

using graph::Constraint;

bool has_column(const graph::End& end, const graph::Assignment& assignment) {
  return std::ranges::count(end.columns, assignment.column->name, &sql::Column::name) > 0;
}

bool writes_null(const graph::Assignment& assignment) {
  return assignment.value.show('"') == "NULL";
}

// Whether one of the plan's updates may change a column of `end`. A generated column may change
// with any other.
bool may_write(const Plan& plan, const graph::End& end, bool counts_nulls) {
  const bool is_generated = std::ranges::any_of(end.columns, &sql::Column::generated);
  const auto changes_it = [&](const graph::Assignment& each) {
    return is_generated || (has_column(end, each) && (counts_nulls || !writes_null(each)));
  };
  return std::ranges::any_of(plan.nodes, [&](const Node& node) {
    const auto writes = [&](const graph::Link* link) {
      return link != nullptr && graph::overlaps(link->from.relation, end.relation) &&
             std::ranges::any_of(link->set, changes_it);
    };
    return writes(node.redaction) || std::ranges::any_of(node.steps, writes, &Step::link);
  });
}

// Whether the step finds every row that refers by this key. A row could pass from one `when` to
// another between two statements, and be found by neither.
bool matches_key(const Step& step, const Constraint& key) {
  const graph::Link& link = *step.link;
  if (step.finds_duplicates || !link.when.empty() || link.from.embedded_id ||
      !graph::covers(link.from.relation, key.from.relation) ||
      !graph::covers(link.to.relation, key.to.relation)) {
    return false;
  }
  const auto pairs = [](const graph::End& from, const graph::End& to) {
    std::vector<std::pair<std::string, std::string>> names;
    for (std::size_t i = 0; i < from.columns.size(); ++i)
      names.emplace_back(from.columns[i]->name, to.columns[i]->name);
    return names;
  };
  return std::ranges::is_permutation(pairs(link.from, link.to), pairs(key.from, key.to));
}

// A restricting row is read without a lock. It is missed if its writer has not committed, and no
// longer holds the lock on the row that it refers to.
bool leaves_no_referrer(const Step& step, const Constraint& key, const sql::Traits& traits) {
  if (!matches_key(step, key)) return false;
  if (step.link->action == graph::Action::restrict) return traits.prepared_keeps_locks;
  return step.node || std::ranges::any_of(step.link->set, [&](const graph::Assignment& each) {
           return has_column(key.from, each) && writes_null(each);
         });
}

bool handles_keys_to(const Plan& plan, const Node& node, const sql::Traits& traits) {
  return std::ranges::all_of(plan.graph->constraints, [&](const Constraint& key) {
    if (!graph::overlaps(key.to.relation, node.relation)) return true;
    return !may_write(plan, key.from, false) &&
           std::ranges::any_of(
               node.steps, [&](const Step& step) { return leaves_no_referrer(step, key, traits); });
  });
}

sql::KeyChecks checks_on_server(const Plan& plan, std::size_t family, const sql::Traits& traits) {
  for (const Node& node : plan.nodes) {
    if (node.family == family && !node.only_redacts && !handles_keys_to(plan, node, traits))
      return sql::KeyChecks::required;
  }
  sql::KeyChecks checks = sql::KeyChecks::skipped;
  for (const sql::Table* member : plan.families[family].table->members())
    checks = std::min(checks, member->key_checks);
  return checks;
}

bool is_counted(const Family& family) {
  const sql::Table& table = *family.table;
  return !family.has_triggers && !family.updated && (table.partitioned || table.children.empty()) &&
         std::ranges::all_of(table.members(), &sql::Table::counts_cascades);
}

// Whether each foreign key to the node's rows cascades, and has a step that does the same.
bool has_only_cascades(const Plan& plan, const Node& node) {
  return std::ranges::all_of(plan.graph->constraints, [&](const Constraint& key) {
    const auto deletes = [&](const Step& step) { return step.node && matches_key(step, key); };
    return !graph::overlaps(key.to.relation, node.relation) ||
           (key.cascades && std::ranges::any_of(node.steps, deletes));
  });
}

bool is_in_cycle(const Plan& plan, std::size_t node) {
  return std::ranges::any_of(plan.order, [&](const Group& group) {
    return group.cyclic && std::ranges::count(group.nodes, node) > 0;
  });
}

}  // namespace

void choose_key_checks(Plan& plan, const sql::Traits& traits) {
  // A trigger or a key's ON UPDATE action could write a reference anywhere.
  const auto changes_referred = [&](const Constraint& key) {
    return may_write(plan, key.to, true);
  };
  // The walk takes an erased row for gone even if it stays, and goes on referring to others.
  const auto stays = [](const Node& node) {
    return node.redaction != nullptr && !node.only_redacts;
  };
  if (std::ranges::any_of(plan.families, &Family::has_triggers) ||
      std::ranges::any_of(plan.nodes, stays) ||
      std::ranges::any_of(plan.graph->constraints, changes_referred)) {
    return;
  }
  plan.keys_handled = std::ranges::none_of(plan.graph->constraints, [&](const Constraint& key) {
    return may_write(plan, key.from, false);
  });
  for (std::size_t i = 0; i < plan.families.size(); ++i) {
    Family& family = plan.families[i];
    if (!family.deleted || !is_referred_to(plan, family)) continue;
    if (!traits.single_writer) {
      family.key_checks = checks_on_server(plan, i, traits);
    } else if (plan.keys_handled) {
      family.key_checks = sql::KeyChecks::skipped;
    }
  }
}

bool is_referred_to(const Plan& plan, const Family& family) {
  return std::ranges::any_of(plan.graph->constraints, [&](const Constraint& key) {
    return &key.to.table().family() == family.table;
  });
}

bool is_native_cascade(const Plan& plan, const Step& step) {
  return step.node && std::ranges::any_of(plan.graph->constraints, [&](const Constraint& key) {
           return key.cascades && key.from.relation == step.link->from.relation &&
                  key.to.relation == step.link->to.relation && matches_key(step, key);
         });
}

std::vector<std::size_t> cascaded_nodes(const Plan& plan, std::size_t node) {
  std::vector<std::size_t> nodes{node};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& each = plan.nodes[nodes[i]];
    if (!is_counted(plan.family_of(each)) || !has_only_cascades(plan, each) ||
        is_in_cycle(plan, nodes[i]) || !each.collects.empty() ||
        (i > 0 && !each.keep_rules.empty())) {
      return {};
    }
    for (const Step& step : each.steps) {
      if (!step.node || !is_native_cascade(plan, step)) {
        if (i > 0 || !plan.families[step.family].leaf) return {};
      } else if (std::ranges::count(nodes, *step.node) == 0) {
        nodes.push_back(*step.node);
      }
    }
  }
  nodes.erase(nodes.begin());
  return nodes;
}

std::vector<std::string> checked_for_lack_of_grant(const Plan& plan) {
  std::vector<std::string> labels;
  for (const Family& family : plan.families) {
    if (family.key_checks == sql::KeyChecks::needs_grant) labels.push_back(family.table->label);
  }
  return labels;
}

}  // namespace sexton::cascade
