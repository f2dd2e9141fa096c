#include "retention/planning/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cascade/plan/key_checks.h"
#include "cascade/plan/rehearsal.h"
#include "graph/assignments.h"
#include "graph/embedded_ids.h"
#include "graph/indexes.h"
#include "retention/planning/advice.h"
#include "retention/sweep/swept_link.h"
#include "sql/inspector.h"

namespace sexton::retention {
namespace {

std::string rule_of(const Policy& policy, const std::vector<Task>& tasks) {
  const std::string time = policy.time_names();
  std::vector<std::string> parts;
  if (policy.cutoff()) {
    parts.push_back(fmt::format("{} is before {}", time, format_instant(*policy.cutoff())));
  }
  if (policy.config().where) parts.push_back(*policy.config().where);
  if (const auto keep = policy.config().keep_newest) {
    parts.push_back(fmt::format("it is not among the newest {} by {}{}{}", *keep, time,
                                policy.per().empty() ? "" : " for its ",
                                fmt::join(sql::names_of(policy.per()), ", ")));
  }
  const auto is_rival = [&](const Task& other) {
    return other.policy != &policy && policy.redaction() == nullptr &&
           other.policy->redaction() == nullptr &&
           graph::overlaps(other.policy->relation(), policy.relation());
  };
  return fmt::format("{}{}", fmt::join(parts, " and "),
                     std::ranges::any_of(tasks, is_rival)
                         ? "; a row that several policies select goes when all have expired it, "
                           "and counts under the first"
                         : "");
}

std::string search_of(const Task& task) {
  switch (task.walk) {
    case Walk::by_time:
      return fmt::format("along the index on {}", task.policy->time_names());
    case Walk::by_key:
      return "by reading the table once, in key order";
    case Walk::by_page:
      return "by reading the table once, in page order";
    case Walk::by_address:
      return "by reading the table for each wave, as it has no key";
  }
  return {};
}

std::string name_of(config::PlanName plan) {
  if (plan == config::PlanName::sweep) return "sweep";
  if (plan == config::PlanName::rewrite) return "rewrite";
  return plan == config::PlanName::partition ? "partition" : "atomic";
}

// A batch keeps the keys in place of each DELETE of swept rows, which comes later.
void show_sweep(const cascade::Plan& plan, const Task& task, const sql::Dialect& dialect,
                std::vector<std::string>& statements) {
  const char quote = dialect.traits().quote;
  for (const cascade::Step* step : task.swept) {
    const SweptLink swept_link(plan, *step, dialect);
    const sql::Rows none(step->key.size());
    const auto remove = [&](const sql::Sql& range) {
      return dialect.remove(step->far().relation, sql::all_of({range, swept_link.linked(none)}), 0)
          .show(quote);
    };
    const auto in_batch = std::ranges::find_if(
        statements, [&](const std::string& each) { return each.starts_with(remove({})); });
    if (in_batch != statements.end()) *in_batch = "INSERT INTO sexton_sweep <their keys>";
    statements.push_back(remove(sql::Sql("<the next pages>")));
    statements.push_back(swept_link.parents(none).show(quote));
  }
}

// The rewrite comes before the batches.
void show_rewrite(const sql::Rewriting& rewriting, const sql::Dialect& dialect,
                  std::vector<std::string>& statements) {
  std::vector<std::string> names;
  for (const sql::Rewriting::Member& member : rewriting.members)
    names.push_back(dialect.relation({member.table}).show(dialect.traits().quote));
  const std::string tables = fmt::format("{}", fmt::join(names, ", "));
  statements.insert(statements.begin(),
                    {fmt::format("LOCK TABLE {} IN ACCESS EXCLUSIVE MODE", tables),
                     "COPY <the survivors of each> TO STDOUT",
                     "ALTER TABLE <each that refers to them> DROP CONSTRAINT <its foreign key>",
                     "TRUNCATE " + tables, "COPY <each> FROM STDIN (FREEZE)",
                     "ALTER TABLE <each that refers to them> ADD CONSTRAINT <the same key>"});
}

PolicyOutline outline_of(const cascade::Plan& plan, const Task& task,
                         const std::vector<Task>& tasks, const sql::Dialect& dialect) {
  const Policy& policy = *task.policy;
  PolicyOutline outline{
      .name = policy.config().name,
      .table = policy.table().label,
      .cutoff = policy.cutoff(),
      .rule = rule_of(policy, tasks),
      .plan = name_of(task.plan),
      .reason = fmt::format("{}; roots are found {}", task.reason, search_of(task)),
      .effects = cascade::show_effects(dialect, plan, *task.roots),
      .statements = cascade::show_statements(dialect, plan, *task.roots),
      .estimated_roots = task.estimated_roots,
      .forecast = task.forecast};
  const sql::Sql search = Scan(policy, *task.roots, *task.family, task.walk, false).show(dialect);
  outline.statements.insert(outline.statements.begin(), search.show(dialect.traits().quote));
  show_sweep(plan, task, dialect, outline.statements);
  if (task.rewriting) show_rewrite(*task.rewriting, dialect, outline.statements);
  return outline;
}

// A policy may select the rows that another has redacted, so this is only a warning.
void warn_of_overwritten_conditions(const Policy& policy, const std::vector<Task>& tasks,
                                    std::vector<std::string>& warnings) {
  if (policy.redaction() == nullptr) return;
  for (const Task& task : tasks) {
    const Policy& other = *task.policy;
    const graph::Link selection{.from = {other.relation()}, .when = other.selects()};
    if (other.redaction() != nullptr || !graph::overlaps(other.relation(), policy.relation()) ||
        !graph::sets_any(*policy.redaction(), graph::read_by_when(selection)))
      continue;
    warnings.push_back(
        fmt::format("{} overwrites a column that the `where` of {} reads, which may then never "
                    "delete those rows",
                    policy.title(), other.title()));
  }
}

}  // namespace

Outline outline_of(const cascade::Plan& plan, const std::vector<Task>& tasks,
                   const sql::Dialect& dialect) {
  Outline outline{.warnings = warnings_about(plan, dialect.traits()),
                  .checked_for_lack_of_grant = cascade::checked_for_lack_of_grant(plan)};
  for (const Task& task : tasks) {
    outline.policies.push_back(outline_of(plan, task, tasks, dialect));
    std::ranges::copy(task.warnings, std::back_inserter(outline.warnings));
    warn_of_overwritten_conditions(*task.policy, tasks, outline.warnings);
    for (const NeededIndex& need : missing_indexes(plan, *task.policy, *task.roots)) {
      std::string statement = graph::index_for(dialect, need.index);
      if (statement.empty()) {
        if (std::ranges::count(outline.warnings, need.reason) == 0)
          outline.warnings.push_back(need.reason);
      } else if (std::ranges::count(outline.missing_indexes, statement, &MissingIndex::statement) ==
                 0) {
        outline.missing_indexes.push_back({need.reason, std::move(statement)});
      }
    }
  }
  return outline;
}

Counts no_counts(const cascade::Plan& plan) {
  Counts counts;
  for (const cascade::Family& family : plan.families) {
    if (family.deleted || family.updated) counts[family.table->label];
  }
  return counts;
}

Counts estimate_counts(sql::Transaction& tx, const cascade::Plan& plan,
                       const std::vector<Task>& tasks) {
  Counts counts = no_counts(plan);
  for (const Task& task : tasks) {
    const std::int64_t all = tx.inspector().estimate(task.roots->relation, sql::all_of({}));
    const double share = std::min(double(task.estimated_roots) / double(std::max(all, {1})), 1.0);
    TableCounts& own = counts[task.family->table->label];
    (task.policy->redaction() != nullptr ? own.redacted : own.deleted) += task.estimated_roots;
    std::vector<bool> counted(plan.families.size());
    counted[plan.nodes[task.roots->node].family] = true;
    for (const std::size_t index : cascade::reach(plan, task.roots->node)) {
      for (const auto* steps : {&plan.nodes[index].steps, &plan.nodes[index].collects}) {
        for (const cascade::Step& step : *steps) {
          if (counted[step.family] || (!step.node && step.link->set.empty())) continue;
          counted[step.family] = step.node.has_value();
          const sql::Sql linked = sql::all_of(
              {sql::Sql("{} IS NOT NULL", sql::column(*graph::holders_of(step.far()).front())),
               step.upward ? sql::Sql() : step.link->when});
          TableCounts& table = counts[plan.families[step.family].table->label];
          const bool redacts = step.link->action == graph::Action::redact;
          (step.node ? table.deleted
           : redacts ? table.redacted
                     : table.nullified) +=
              std::llround(share * double(tx.inspector().estimate(step.far().relation, linked)));
        }
      }
    }
  }
  return counts;
}

}  // namespace sexton::retention
