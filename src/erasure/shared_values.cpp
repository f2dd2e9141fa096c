#include "erasure/shared_values.h"

#include <algorithm>
#include <map>

#include "cascade/plan/statements.h"
#include "erasure/release.h"

namespace sexton::erasure {
namespace {

constexpr std::int64_t values_compared_at_once = 10'000;

bool can_be_shared(const Model& model, const ClaimPoint& point) {
  return std::ranges::any_of(model.plan.graph->shared_values, [&](const graph::Link& link) {
    return graph::point_id(link.to) == point.id;
  });
}

// How many rows have each claim's value.
std::vector<std::int64_t> count_owners(sql::Transaction& tx, const Model& model,
                                       const ClaimPoint& point, const store::Claims& claims) {
  const sql::Rows rows = tx.query(cascade::statements::count_by_key(
      tx.dialect(), *model.root_keys_at(point).step, keys_of(point, claims)));
  std::vector<std::int64_t> counts(claims.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    counts.at(rows.at(row, 0).integer()) = rows.at(row, 1).integer();
  return counts;
}

}  // namespace

SharedValues::SharedValues(Run& run, cascade::TreeWalk& tree_walk)
    : model_(run.model()), dialect_(run.store().dialect()) {
  for (const ClaimPointAtNode& each : model_.points_at_nodes) {
    if (!can_be_shared(model_, *each.point)) continue;
    const sql::Sql wanted("kind = 0 AND node = {}", sql::Sql::number(each.node));
    for (std::int64_t last = 0;;) {
      const auto spilled = tree_walk.spilled_rows().read(wanted, last, values_compared_at_once);
      if (spilled.empty()) break;
      last = spilled.back().number;
      const sql::Rows rows = tree_walk.rows_of(spilled);
      store::Claims claims;
      std::map<std::string, std::set<std::string>> walked;  // rows, by their value
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto claim = each.claim(model_.plan.nodes[each.node], rows, row, {});
        if (!claim) continue;
        if (!walked.contains(claim->row_key)) claims.push_back(*claim);
        walked[claim->row_key].insert(spilled[row].name);
      }
      std::vector<std::int64_t> owners;
      run.database.read(
          [&](sql::Transaction& tx) { owners = count_owners(tx, model_, *each.point, claims); });
      for (std::size_t i = 0; i < claims.size(); ++i) {
        if (owners[i] <= std::ssize(walked[claims[i].row_key])) continue;
        if (names_.emplace(claims[i].target, claims[i].row_key).second)
          claims_.push_back(claims[i]);
      }
    }
  }
}

cascade::Plan SharedValues::narrowed_plan() const {
  cascade::PlanBuilder builder(model_.plan);
  for (const auto& [point, claims] : by_point(model_, claims_)) {
    const sql::Rows keys = keys_of(*point, claims);
    const std::int64_t id = point->id;
    builder.filter_steps([&](const cascade::Step& step) -> std::optional<sql::Sql> {
      if (!step.node || graph::point_id(step.near()) != id) return std::nullopt;
      return sql::Sql("NOT ({})", cascade::statements::linked(dialect_, step, keys));
    });
  }
  return builder.finish();
}

void drop_shared_values(sql::Transaction& tx, const Model& model, store::Claims& claims) {
  if (model.plan.graph->shared_values.empty()) return;
  store::Claims kept;
  for (const auto& [point, some] : by_point(model, claims)) {
    const std::vector<std::int64_t> owners = can_be_shared(model, *point)
                                                 ? count_owners(tx, model, *point, some)
                                                 : std::vector<std::int64_t>(some.size());
    for (std::size_t i = 0; i < some.size(); ++i) {
      if (owners[i] == 0) kept.push_back(some[i]);
    }
  }
  claims = std::move(kept);
}

}  // namespace sexton::erasure
