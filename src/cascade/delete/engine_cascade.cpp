#include "cascade/delete/engine_cascade.h"

#include <algorithm>

#include "cascade/plan/key_checks.h"

namespace sexton::cascade {

// The lock keeps another table from taking a name between the two readings of the counters.
EngineCascade::EngineCascade(const Batch& batch, const Roots& roots) : batch_(batch) {
  std::vector<sql::Relation> relations{roots.relation};
  std::vector<sql::Sql> counters;
  for (const std::size_t index : cascaded_nodes(batch.plan, roots.node)) {
    const Node& node = batch.plan.nodes[index];
    const sql::Table* table = batch.plan.family_of(node).table;
    relations.push_back(node.relation);
    if (std::ranges::count(tables_, table) > 0) continue;
    tables_.push_back(table);
    counters.push_back(batch.dialect().rows_deleted(*table));
  }
  query_ = sql::Sql("SELECT {}", sql::join(counters));
  batch.tx.execute(batch.dialect().lock_definitions(relations));
  before_ = batch.tx.query(query_);
}

Counts EngineCascade::counts() const {
  const sql::Rows after = batch_.tx.query(query_);
  Counts counts;
  for (std::size_t i = 0; i < tables_.size(); ++i)
    counts[tables_[i]->label].deleted = after.at(0, i).integer() - before_.at(0, i).integer();
  return counts;
}

}  // namespace sexton::cascade
