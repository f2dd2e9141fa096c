#include "cascade/walk/traversal.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::cascade {
namespace {

class Traversal {
 public:
  Traversal(const Plan& plan, RowStore& store, const TraversalOptions& options)
      : plan_(plan), store_(store), options_(options), asked_early_(plan.nodes.size()) {}

  void run() {
    const RowStore::VisitPage visit = [&](const Page& page) {
      options_.wants ? follow_wanted(page) : follow_all(page);
    };
    while (store_.visit_new_rows(visit) || store_.collect() || store_.recruit()) store_.end_level();
    if (options_.wants) return;
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node) ask_late(node);
    for (const Node& node : plan_.nodes) {
      for (const Step& step : node.steps) ask_about_redacted(step);
    }
    store_.settle_restrictions();
  }

 private:
  // Whatever can stop a row comes first, since a stopped row's tree need not be read.
  void follow_all(const Page& page) {
    const Node& node = plan_.nodes[page.node];
    if (options_.asks_early) ask_early(page);
    store_.stop_known(page);
    for (const Step& step : node.steps) {
      if (effect_of(step) == Effect::restrict) find_restrictions(step, keys_for(step, page));
    }
    for (const auto* steps : {&node.steps, &node.collects}) {
      for (const Step& step : *steps) {
        if (effect_of(step) != Effect::restrict) store_.follow(step, keys_for(step, page));
      }
    }
  }

  void follow_wanted(const Page& page) {
    for (const Step& step : plan_.nodes[page.node].steps) {
      if (step.node && (!plan_.nodes[*step.node].steps.empty() || options_.wants(step.family)))
        store_.follow(step, keys_for(step, page));
    }
  }

  Keys keys_for(const Step& step, const Page& page) {
    const bool restricts = effect_of(step) == Effect::restrict;
    return keys_of(plan_.nodes[page.node], step, page.rows, page.ids, page.first, [&](RowId row) {
      const RowStore::RowState state = store_.state_of(row);
      return !state.is_stopped && (!restricts || state.is_restricted);
    });
  }

  // If the plan deletes no row of the restricting table, any such row stops the deletion, so a
  // count is enough.
  void find_restrictions(const Step& step, Keys keys) {
    if (keys.values.empty()) return;
    if (plan_.families[step.family].deleted) {
      store_.follow(step, std::move(keys));
      return;
    }
    const sql::Rows counts = store_.count_by_key(step, keys.values);
    std::vector<RowId> restricted;
    restricted.reserve(counts.size());
    for (std::size_t row = 0; row < counts.size(); ++row)
      restricted.push_back(keys.owners.at(counts.at(row, 0).integer()));
    store_.stop(restricted, restriction_by(plan_, step));
  }

  // A question about holds follows links up to the top of the tree, so asking at each level of a
  // long chain would take quadratic time. Only a node's first page is asked about them early.
  void ask_early(const Page& page) {
    const bool is_first = page.first == 0;
    for (const KeepRule* keep_rule : plan_.nodes[page.node].keep_rules) {
      if (is_first || !keep_rule->outranks_roots()) ask(*keep_rule, page);
    }
    if (is_first) asked_early_[page.node] = page.ids.size();
  }

  // Asks all that `ask_early` has not.
  void ask_late(std::size_t node) {
    std::vector<const KeepRule*> keep_rules = plan_.nodes[node].keep_rules;
    std::erase_if(keep_rules, [&](const KeepRule* keep_rule) {
      return options_.asks_early && !keep_rule->outranks_roots();
    });
    if (keep_rules.empty()) return;
    store_.revisit_rows(node, asked_early_[node], [&](const Page& page) {
      for (const KeepRule* keep_rule : keep_rules) ask(*keep_rule, page);
    });
  }

  void ask(const KeepRule& keep_rule, const Page& page) {
    const sql::Columns& identity = plan_.family_of(plan_.nodes[page.node]).identity;
    Keys asked{sql::Rows(identity.size())};
    for (std::size_t i = 0; i < page.ids.size(); ++i) {
      const RowStore::RowState state = store_.state_of(page.ids[i]);
      if (state.is_absent || (state.is_root && !keep_rule.outranks_roots())) continue;
      asked.values.add(page.rows, page.first + i, 0, identity.size());
      asked.owners.push_back(page.ids[i]);
    }
    stop_kept(keep_rule, identity, asked);
  }

  void ask_about_redacted(const Step& step) {
    if (step.keep_rules.empty()) return;
    store_.visit_redacted(step, [&](const Keys& redacted) {
      for (const KeepRule* keep_rule : step.keep_rules)
        stop_kept(*keep_rule, plan_.families[step.family].identity, redacted);
    });
  }

  void stop_kept(const KeepRule& keep_rule, const sql::Columns& identity, const Keys& asked) {
    if (asked.owners.empty()) return;
    const std::vector<bool> is_kept = store_.ask(keep_rule, identity, asked.values);
    std::vector<RowId> kept;
    for (std::size_t i = 0; i < asked.owners.size(); ++i) {
      if (is_kept[i]) kept.push_back(asked.owners[i]);
    }
    store_.stop(kept, {keep_rule.cause()});
  }

  const Plan& plan_;
  RowStore& store_;
  const TraversalOptions& options_;
  std::vector<std::size_t> asked_early_;  // for each node, the number of rows in its first page
};

}  // namespace

Effect effect_of(const Step& step) {
  if (step.upward) return Effect::collect;
  if (step.node) return Effect::remove;
  if (step.link->action == graph::Action::restrict) return Effect::restrict;
  return step.link->action == graph::Action::redact ? Effect::redact : Effect::nullify;
}

Cause restriction_by(const Plan& plan, const Step& step) {
  const Family& family = plan.families[step.family];
  if (!step.link->obstacle.empty()) return {.text = step.link->obstacle, .may_lift = true};
  return {.text = fmt::format("rows of {} still refer to {} (restrict)",
                              graph::describe(step.far()), step.near().table().label),
          .may_lift = family.deleted || family.updated};
}

bool can_be_blocked(const Plan& plan) {
  if (std::ranges::any_of(plan.families, &Family::tenant)) return true;
  return std::ranges::any_of(plan.nodes, [](const Node& node) {
    return !node.keep_rules.empty() || std::ranges::any_of(node.steps, [](const Step& step) {
      return effect_of(step) == Effect::restrict || !step.keep_rules.empty();
    });
  });
}

void Referrers::add(const Step& step, bool is_deleted) {
  any_stays_ |= !is_deleted;
  any_collects_ |= step.link->collect;
}

void traverse(const Plan& plan, RowStore& store, const TraversalOptions& options) {
  Traversal(plan, store, options).run();
}

}  // namespace sexton::cascade
