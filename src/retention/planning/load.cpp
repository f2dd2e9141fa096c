#include "retention/planning/load.h"

#include <algorithm>

#include "cascade/plan/statements.h"
#include "graph/indexes.h"
#include "retention/partition/partitions.h"
#include "retention/planning/eligibility.h"
#include "retention/sweep/swept_link.h"
#include "sql/inspector.h"
#include "sql/pages.h"

namespace sexton::retention {
namespace {

constexpr std::int64_t sampled_roots = 500;
constexpr std::int64_t sampled_rows = 20'000;

TableLoad table_load(sql::Transaction& tx, sql::Layout* layout, sql::Relation relation) {
  TableLoad load{.all = double(tx.inspector().estimate(relation, sql::all_of({})))};
  if (layout != nullptr) load.footprint = layout->footprint(tx, *relation.table);
  return load;
}

// From the newest roots, since a table's oldest have had fewer neighbours to mingle with.
std::optional<Scatter> scatter_of(sql::Transaction& tx, const Task& task,
                                  const cascade::Step& step) {
  const sql::Dialect& dialect = tx.dialect();
  const sql::Rows keys =
      tx.query(sql::Sql("SELECT {} FROM {} WHERE {} ORDER BY {} DESC LIMIT {}",
                        cascade::statements::read_list(dialect, step.near().columns),
                        dialect.relation(task.roots->relation), task.roots->condition,
                        task.policy->time().order(), sql::Sql::number(sampled_roots)));
  const sql::Rows rows = tx.query(cascade::statements::follow(
      dialect, step, keys, {&step.far().table().address.column}, sampled_rows, sql::Lock::none));
  if (rows.empty()) return std::nullopt;
  std::vector<std::int64_t> pages;
  for (std::size_t row = 0; row < rows.size(); ++row)
    pages.push_back(sql::page_of(rows.at(row, 1)));
  std::ranges::sort(pages);
  // A few rows that an update has moved to the table's end say nothing of the rest.
  const std::size_t odd = pages.size() / 50;
  const auto spread = double(pages[pages.size() - 1 - odd] - pages[odd] + 1);
  const auto distinct = double(std::ranges::unique(pages).begin() - pages.begin());
  return Scatter{distinct / double(keys.size()), spread};
}

}  // namespace

Load measure_load(sql::Connection& db, const cascade::Plan& plan, const Task& task) {
  sql::Transaction tx(db, {.read_only = true});
  Load load{.roots = table_load(tx, db.layout(), task.roots->relation),
            .is_time_indexed = task.walk == Walk::by_time};
  load.roots.gone = double(task.estimated_roots);
  std::vector<std::optional<double>> gone(plan.nodes.size());
  gone[task.roots->node] = load.roots.gone;
  for (const std::size_t node : cascade::reach(plan, task.roots->node)) {
    const sql::KeyChecks checks = plan.family_of(plan.nodes[node]).key_checks;
    for (const cascade::Step& step : plan.nodes[node].steps) {
      if (!step.node) continue;
      StepLoad each{
          .step = &step,
          .keys = gone[node].value_or(0),
          .far = table_load(tx, db.layout(), step.far().relation),
          .is_indexed = graph::can_look_up(step.far()),
          .has_foreign_key = checks != sql::KeyChecks::skipped && has_foreign_key(plan, step),
          .needs_grant = checks == sql::KeyChecks::needs_grant};
      // Each link passes on its parent's share of rows, and a table loses them once.
      if (!gone[*step.node]) gone[*step.node] = each.far.gone = each.far.all * load.roots.share();
      if (node == task.roots->node && each.is_indexed && load.is_time_indexed &&
          tx.dialect().traits().address_ranges) {
        each.scatter = scatter_of(tx, task, step);
      }
      load.steps.push_back(each);
    }
  }
  return load;
}

PartitionLoad measure_partitions(sql::Connection& db, const Task& task, std::int64_t rescue) {
  std::vector<sql::Partition> partitions;
  {
    sql::Transaction tx(db, {.read_only = true});
    partitions = partitions_of(tx, *db.layout(), *task.policy, task.policy->table());
  }
  PartitionLoad load;
  for (const sql::Partition& partition : partitions) {
    sql::Transaction tx(db, {.read_only = true});
    const sql::PartitionSample sample = db.layout()->sample(tx, partition, task.roots->condition);
    if (partition.is_past && sample.surviving == 0) load.dropped.push_back(partition.name);
    if (!sample.is_promising(rescue)) continue;
    load.roots += double(sample.expired);
    load.survivors += double(sample.surviving);
    load.names.push_back(partition.name);
  }
  return load;
}

}  // namespace sexton::retention
