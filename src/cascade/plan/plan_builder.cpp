#include "cascade/plan/plan_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "cascade/plan/delete_order.h"
#include "cascade/plan/redacted_nodes.h"
#include "cascade/plan/rehearsal.h"
#include "cascade/plan/shortcuts.h"
#include "cascade/plan/statements.h"
#include "graph/assignments.h"

namespace sexton::cascade {
namespace {

using graph::Action;

void check_usable(sql::Relation relation, const Place& place) {
  const auto members = relation.only ? std::vector{relation.table} : relation.table->members();
  for (const sql::Table* member : members) {
    if (!member->unsupported) continue;
    throw place.error(
        fmt::format("Sexton cannot work on {}: {}", member->label, *member->unsupported));
  }
  if (relation.table->hides_rows) {
    throw place.error(
        fmt::format("row security may hide rows of {} from this role", relation.table->label),
        "use a role with BYPASSRLS, or the table's owner if row security is not forced");
  }
}

// Follows links outwards from the roots, adding a node for each relation that loses rows.
class Planner {
 public:
  Planner(Plan& plan, const std::vector<const KeepRule*>& keep_rules, const sql::Traits& traits)
      : plan_(plan), keep_rules_(keep_rules), traits_(traits) {}

  void run() {
    for (Roots& roots : plan_.roots) {
      check_usable(roots.relation, roots.place);
      is_erasure_ |= roots.are_erased;
      const graph::Link* redaction =
          roots.are_erased ? graph::find_redaction(*plan_.graph, roots.relation) : roots.redaction;
      roots.node = node_for({.relation = roots.relation,
                             .redaction = redaction,
                             .only_redacts = roots.redaction != nullptr},
                            false);
    }
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node) add_steps(node);
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node) add_passive_links(node);
  }

 private:
  struct Reached {
    bool as_shared = false;
    bool otherwise = false;
  };

  std::size_t family_for(const sql::Table& member) {
    const sql::Table& table = member.family();
    const auto found = std::ranges::find(plan_.families, &table, &Family::table);
    if (found != plan_.families.end()) return std::size_t(found - plan_.families.begin());
    plan_.families.push_back(identify(table));
    return plan_.families.size() - 1;
  }

  std::size_t node_after(std::size_t near, const Step& step) {
    return node_for(
        {.relation = step.far().relation,
         .redaction =
             is_erasure_ ? redaction_after(*plan_.graph, plan_.nodes[near], step) : nullptr},
        step.upward);
  }

  // Finds the node with this one's relation and redaction, or adds it.
  std::size_t node_for(Node node, bool shared) {
    const auto found = std::ranges::find_if(plan_.nodes, [&](const Node& each) {
      return each.relation == node.relation && each.redaction == node.redaction;
    });
    const auto index = std::size_t(found - plan_.nodes.begin());
    if (found == plan_.nodes.end()) {
      node.family = family_for(*node.relation.table);
      plan_.families[node.family].deleted |= !node.only_redacts;
      plan_.families[node.family].updated |= node.redaction != nullptr;
      for (const KeepRule* keep_rule : keep_rules_) {
        if (graph::overlaps(keep_rule->relation(), node.relation) &&
            (!node.only_redacts || keep_rule->outranks_roots()))
          node.keep_rules.push_back(keep_rule);
      }
      plan_.nodes.push_back(std::move(node));
      reached_.emplace_back();
    }
    (shared ? reached_[index].as_shared : reached_[index].otherwise) = true;
    return index;
  }

  Step step_along(const graph::Link& link, bool upward) {
    Step step{.link = &link, .upward = upward};
    check_usable(step.far().relation, link.place);
    // The server's own cascade would take rows that Sexton had not seen, counted or archived.
    if (link.is_mistyped && !traits_.loose_types) {
      throw link.place.error(
          fmt::format("{} and {} differ in type, so Sexton cannot tell which rows "
                      "their foreign key matches",
                      graph::describe(link.from), graph::describe(link.to)),
          "give both the same type");
    }
    step.family = family_for(step.far().table());
    return step;
  }

  void add_steps(std::size_t node) {
    if (plan_.nodes[node].only_redacts) return;
    const sql::Relation relation = plan_.nodes[node].relation;
    for (const graph::Link& link : plan_.graph->links) {
      if (link.action != Action::keep && graph::overlaps(link.to.relation, relation)) {
        Step step = step_along(link, false);
        if (link.action == Action::remove) step.node = node_after(node, step);
        std::ranges::copy_if(
            keep_rules_, std::back_inserter(step.keep_rules), [&](const KeepRule* keep_rule) {
              return link.action == Action::redact && keep_rule->outranks_roots() &&
                     graph::overlaps(keep_rule->relation(), link.from.relation);
            });
        plan_.families[step.family].updated |= !link.set.empty();
        plan_.nodes[node].steps.push_back(std::move(step));
      }
      if (link.collect && graph::overlaps(link.from.relation, relation)) {
        Step step = step_along(link, true);
        step.node = node_after(node, step);
        plan_.nodes[node].collects.push_back(std::move(step));
      }
    }
    for (const graph::Link& link : plan_.graph->shared_values) {
      if (graph::overlaps(link.to.relation, relation))
        plan_.nodes[node].steps.emplace_back(step_along(link, false)).finds_duplicates = true;
    }
  }

  // These depend on every way by which the node is reached, and reach no new one.
  void add_passive_links(std::size_t node) {
    for (const graph::Link& link : plan_.graph->links) {
      if (!graph::overlaps(link.to.relation, plan_.nodes[node].relation)) continue;
      const graph::Link* redaction = plan_.nodes[node].redaction;
      const bool ends_key = redaction == nullptr || (!plan_.nodes[node].only_redacts &&
                                                     graph::sets_any(*redaction, link.to.columns));
      if (link.conflict && reached_[node].otherwise && ends_key) {
        throw link.place.error(
            fmt::format("{} does not let a row go on referring to a deleted one", *link.conflict),
            "use `on_delete: nullify`; or `redact`, with a `set` that clears the link's columns or "
            "names a ghost row that stays; or keep the entity's row with its own `redact`; or drop "
            "the foreign key");
      }
      const bool is_dependent = link.action == Action::remove && !link.collect;
      if (reached_[node].as_shared && !is_dependent) {
        plan_.nodes[node].holders.push_back(step_along(link, false));
      }
    }
  }

  Plan& plan_;
  const std::vector<const KeepRule*>& keep_rules_;
  const sql::Traits& traits_;
  std::vector<Reached> reached_;
  bool is_erasure_ = false;
};

// Adds a column to those that are read of a node's rows, and returns its position.
std::size_t place_column(Node& node, const sql::Column& column) {
  const auto found = std::ranges::find_if(node.columns, [&](const sql::Column* each) {
    return each->name == column.name && !each->expression == !column.expression &&
           each->embedding == column.embedding;
  });
  const auto index = std::size_t(found - node.columns.begin());
  if (index == node.columns.size()) node.columns.push_back(&column);
  return index;
}

void place_key(Node& node, const Family& family, Step& step) {
  const graph::End& near = step.near();
  const sql::Table& table = *node.relation.table;
  for (const sql::Column* column : near.columns) {
    if (table.column(column->name) == nullptr) {
      throw step.link->place.error(
          fmt::format("it uses {}, which rows of {} do not all have", graph::describe(near),
                      table.label),
          "name the inheriting tables one by one, in place of their parent");
    }
    step.key.push_back(place_column(node, *column));
  }
  if (graph::covers(near.relation, node.relation)) return;
  node.member_at = place_column(node, *family.table->member_column);
  for (const sql::Table* member : near.table().members()) {
    if (graph::covers(near.relation, {member, true})) step.members.push_back(member->member_id);
  }
}

void lay_out_columns(Node& node, const Family& family) {
  node.columns = family.reference();
  for (auto* steps : {&node.steps, &node.collects, &node.holders}) {
    for (Step& step : *steps) place_key(node, family, step);
  }
}

// Without transactions, only a lone DELETE that checks its own condition is safe.
void check_transactions(Plan& plan) {
  for (const Roots& roots : plan.roots) {
    for (const std::size_t index : reach(plan, roots.node)) {
      const Node& node = plan.nodes[index];
      std::vector<std::size_t> changed{node.family};
      for (const Step& step : node.steps) {
        if (!step.link->set.empty()) changed.push_back(step.family);
      }
      for (const std::size_t each : changed) {
        Family& family = plan.families[each];
        if (family.table->transactional) continue;
        family.lockable = false;
        if (roots.at_once && plan.nodes[roots.node].steps.empty()) continue;
        throw roots.place.error(
            fmt::format("{} has no transactions, so Sexton deletes from it only on its own, with "
                        "no link, trigger, archive or keep_newest",
                        family.table->label),
            "convert it to a transactional storage engine");
      }
    }
  }
}

}  // namespace

PlanBuilder::PlanBuilder(const graph::Graph& graph, std::vector<Roots> roots,
                         const std::vector<const KeepRule*>& keep_rules, const sql::Traits& traits)
    : plan_{.graph = &graph, .roots = std::move(roots)} {
  Planner(plan_, keep_rules, traits).run();
  check_redacted_nodes(plan_);
  plan_.order = delete_order(plan_);
  choose_shortcuts(plan_, traits);
  for (Node& node : plan_.nodes) lay_out_columns(node, plan_.family_of(node));
  check_transactions(plan_);
}

Plan& PlanBuilder::edit() {
  ensure(!is_finished_, "a finished plan does not change");
  return plan_;
}

std::size_t PlanBuilder::read_column(std::size_t node, const sql::Column& column) {
  return place_column(edit().nodes[node], column);
}

Step PlanBuilder::read_key(std::size_t node, const graph::Link& own) {
  Step step{.link = &own, .family = plan_.nodes[node].family};
  place_key(edit().nodes[node], plan_.families[step.family], step);
  return step;
}

void PlanBuilder::read_leaves(std::size_t family) {
  edit().families[family].leaf = false;
  for (Roots& roots : plan_.roots) {
    for (const std::size_t node : reach(plan_, roots.node))
      roots.engine_cascades &= plan_.nodes[node].family != family;
  }
}

void PlanBuilder::read_families(const std::vector<std::size_t>& families) {
  for (const std::size_t family : families) {
    read_leaves(family);
    edit().families[family].observed = true;
  }
  for (Roots& roots : edit().roots) {
    for (const std::size_t node : reach(plan_, roots.node)) {
      if (std::ranges::count(families, plan_.nodes[node].family) == 0) continue;
      roots.at_once = roots.at_once_if_unique = false;
    }
  }
  check_transactions(plan_);
}

void PlanBuilder::read_tenants(std::size_t family, const sql::Column& text) {
  edit().families[family].tenant = &text;
  for (Node& node : plan_.nodes) {
    if (node.family == family) node.tenant_at = place_column(node, text);
  }
}

void PlanBuilder::archive_families(const std::vector<std::size_t>& families) {
  for (const std::size_t family : families) edit().families[family].archived = true;
  read_families(families);
}

void PlanBuilder::filter_steps(const std::function<std::optional<sql::Sql>(const Step&)>& filter) {
  for (Node& node : edit().nodes) {
    for (Step& step : node.steps) {
      std::optional<sql::Sql> condition = filter(step);
      if (!condition) continue;
      step.unfinished = std::move(*condition);
      // A row that is passed over goes on referring, unless it is redacted already.
      if (step.link->action != Action::redact) keep_foreign_key_checks();
    }
  }
}

void PlanBuilder::skip_redacted_rows(const sql::Dialect& dialect) {
  filter_steps([&](const Step& step) -> std::optional<sql::Sql> {
    if (step.link->action != Action::redact) return std::nullopt;
    return statements::unredacted(dialect, *step.link);
  });
}

void PlanBuilder::lock_roots_first() {
  for (Roots& roots : edit().roots) roots.at_once = roots.engine_cascades = false;
}

void PlanBuilder::take_only_given_roots() {
  edit().recruits = false;
}

void PlanBuilder::keep_foreign_key_checks() {
  edit().keys_handled = false;
  for (Family& family : plan_.families) family.key_checks = sql::KeyChecks::required;
  for (Roots& roots : plan_.roots) {
    roots.at_once &= roots.at_once_if_unique;
    roots.engine_cascades = false;
  }
}

void PlanBuilder::rehearse(sql::Connection& db, bool dry_run) {
  for (const std::size_t family : rehearse_statements(db, plan_, dry_run))
    edit().families[family].lockable = false;
}

const Plan& PlanBuilder::finish() {
  const Plan& plan = edit();
  is_finished_ = true;
  return plan;
}

}  // namespace sexton::cascade
