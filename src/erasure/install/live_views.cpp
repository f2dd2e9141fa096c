#include "erasure/install/live_views.h"

#include <map>

#include "store/guard_sql.h"

namespace sexton::erasure {

namespace guard_sql = store::guard_sql;
using sql::Sql;

// A row is hidden by its links and not by its own claim, so one that moves shows again at once.
// Outer joins make the view read-only on PostgreSQL. They also avoid MariaDB's cache of subqueries,
// which takes values that differ in case for the same.
Sql live_rows(const Model& model, const store::Store& store, const sql::Table& table, bool guards) {
  const Sql row("{}.", sql::Identifier{table.name});
  struct Reason {
    Sql claims;
    Sql key;
    Sql when;
  };
  std::map<std::string, Reason> reasons;
  const auto hide = [&](const Reason& reason) {
    reasons[sql::join({reason.claims, reason.key, reason.when}).show('"')] = reason;
  };
  for (const ClaimPoint& point : model.points) {
    if (point.entity == nullptr || !graph::covers(point.end().relation, {&table})) continue;
    hide({point.redaction != nullptr ? guard_sql::root_or_redacted_claims_at(point.id)
                                     : guard_sql::root_claims_at(point.id),
          graph::key_text(store.dialect(), point.end(), point.end(), row)});
  }
  for (const graph::Link& link : model.plan.graph->links) {
    const ClaimPoint* point = model.point(point_id(link.to));
    if (point == nullptr || link.action != graph::Action::remove) continue;
    if (!graph::covers(link.from.relation, {&table, !table.partitioned})) continue;
    // No trigger retires a claim when a newcomer takes a purged row's key or name.
    const Sql claims = !guards && point->entity == nullptr
                           ? guard_sql::unpurged_claims_at(store, point->id)
                           : guard_sql::all_claims_at(point->id);
    hide({claims, graph::key_text(store.dialect(), link.from, link.to, row), link.when});
  }
  if (reasons.empty()) hide({Sql("1 = 0"), Sql("''")});
  Sql joins;
  std::vector<Sql> unclaimed;
  for (const auto& [text, reason] : reasons) {
    const Sql key("sexton_key{}", Sql::number(unclaimed.size()));
    joins += Sql("\nLEFT JOIN ({}) AS sexton_c{} ON {}",
                 guard_sql::claimed_keys(store, key, reason.claims), Sql::number(unclaimed.size()),
                 sql::all_of({Sql("{} = {}", key, reason.key), reason.when}));
    unclaimed.push_back(Sql("{} IS NULL", key));
  }
  return Sql("{}\nWHERE {}", joins, sql::all_of(unclaimed));
}

}  // namespace sexton::erasure
