#include "erasure/install/live_views.h"

#include <map>

#include "graph/embedded_ids.h"
#include "store/guard_sql.h"

namespace sexton::erasure {

namespace guard_sql = store::guard_sql;
using sql::Sql;

// A row is hidden by its links and not by its own claim, so one that moves shows again at once.
// Outer joins make the view read-only on PostgreSQL. They also avoid MariaDB's cache of subqueries,
// which takes values that differ in case for the same.
Sql live_rows(const Model& model, const store::Store& store, const sql::Table& table, bool guards) {
  const Sql row("{}.", sql::Identifier{table.name});
  const auto in_row = [&](const sql::Column& column) {
    return Sql("{}{}", row, sql::column(column));
  };
  struct Reason {
    Sql claims;
    const graph::Link* link = nullptr;  // by which the row refers to a claimed key
  };
  const auto refers = [&](const Reason& reason, const Sql& key) {
    if (reason.link == nullptr) return Sql("{} = ''", key);
    return sql::all_of(
        {graph::refers_to(store.dialect(), *reason.link, in_row, key, graph::KeyTest::join),
         reason.link->when});
  };
  std::map<std::string, Reason> reasons;
  std::map<std::string, Sql> lists;
  const auto hide = [&](const Reason& reason) {
    if (reason.link == nullptr || !graph::is_list(reason.link->from)) {
      reasons[sql::join({reason.claims, refers(reason, Sql("sexton_key"))}).show('"')] = reason;
      return;
    }
    const Sql key("sexton_key");
    const Sql keys("({}) AS sexton_c", guard_sql::claimed_keys(store, key, reason.claims));
    const Sql is_claimed("{} > 0",
                         graph::count_references(store.dialect(), *reason.link, in_row, keys, key));
    const Sql shows("({}) IS NOT TRUE", sql::all_of({reason.link->when, is_claimed}));
    lists[shows.show('"')] = shows;
  };
  for (const ClaimPoint& point : model.points) {
    if (point.entity == nullptr || !graph::covers(point.end().relation, {&table})) continue;
    hide({point.redaction != nullptr ? guard_sql::root_or_redacted_claims_at(point.id)
                                     : guard_sql::root_claims_at(point.id),
          &point.own});
  }
  for (const graph::Link& link : model.plan.graph->links) {
    const ClaimPoint* point = model.point(point_id(link.to));
    if (point == nullptr || link.action != graph::Action::remove) continue;
    if (!graph::covers(link.from.relation, {&table, !table.partitioned})) continue;
    // No trigger retires a claim when a newcomer takes a purged row's key or name.
    const Sql claims = !guards && point->entity == nullptr
                           ? guard_sql::unpurged_claims_at(store, point->id)
                           : guard_sql::all_claims_at(point->id);
    hide({claims, &link});
  }
  if (reasons.empty()) hide({Sql("1 = 0")});
  Sql joins;
  std::vector<Sql> unclaimed;
  for (const auto& [text, reason] : reasons) {
    const Sql key("sexton_key{}", Sql::number(unclaimed.size()));
    joins += Sql("\nLEFT JOIN ({}) AS sexton_c{} ON {}",
                 guard_sql::claimed_keys(store, key, reason.claims), Sql::number(unclaimed.size()),
                 refers(reason, key));
    unclaimed.push_back(Sql("{} IS NULL", key));
  }
  for (const auto& [text, shows] : lists) unclaimed.push_back(shows);
  return Sql("{}\nWHERE {}", joins, sql::all_of(unclaimed));
}

}  // namespace sexton::erasure
