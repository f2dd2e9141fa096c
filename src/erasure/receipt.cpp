#include "erasure/receipt.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "erasure/leftovers.h"
#include "graph/names.h"
#include "sql/inspector.h"

namespace sexton::erasure {
namespace {

// Whether deleting rows of `table` can take rows of any of `families` along.
bool leads_to(const graph::Graph& graph, const sql::Table& table,
              const std::set<const sql::Table*>& families) {
  std::set<const sql::Table*> seen;
  for (std::vector todo{&table.family()}; !todo.empty();) {
    const sql::Table* next = todo.back();
    todo.pop_back();
    if (families.contains(next)) return true;
    if (!seen.insert(next).second) continue;
    for (const graph::Link& link : graph.links) {
      const sql::Table* from = &link.from.table().family();
      const sql::Table* to = &link.to.table().family();
      if (link.action == graph::Action::remove && to == next) todo.push_back(from);
      if (link.collect && from == next) todo.push_back(to);
    }
  }
  return false;
}

// Retention may have archived its rows long before, with their own roots or with others.
std::vector<std::string> archives_of(const Service& service, const Point& point) {
  const cascade::Plan& plan = service.model().plan;
  std::set<const sql::Table*> families;
  for (const std::size_t index : cascade::reach(plan, service.model().seeds_at(point).node)) {
    families.insert(plan.family_of(plan.nodes[index]).table);
    for (const cascade::Step& step : plan.nodes[index].steps) {
      if (!step.link->set.empty()) families.insert(plan.families[step.family].table);
    }
  }
  std::set<std::string> archives;
  for (const config::TableOptions& options : service.site.config.tables) {
    if (!options.archive) continue;
    const sql::Table& table = graph::find_table(service.site.catalog, options.table, options.place);
    if (options.archive->dir && leads_to(*plan.graph, table, families)) {
      archives.insert("the folder " + options.archive->dir->lexically_normal().string());
    } else if (options.archive->table && families.contains(&table.family())) {
      archives.insert(
          "the table " +
          graph::find_table(service.site.catalog, *options.archive->table, options.place).label);
    }
  }
  return {archives.begin(), archives.end()};
}

}  // namespace

std::optional<std::string> Receipt::unreached() const {
  for (const auto& [name, delivered] : targets) {
    if (delivered.given_up > 0) return name;
  }
  return std::nullopt;
}

Receipt make_receipt(Service& service, const std::string& entity, const std::string& id) {
  Receipt receipt{.standing = standing_of(service.site, entity, id)};
  const Standing& standing = receipt.standing;
  if (standing.state != "purged") {
    throw Error(ErrorKind::refused,
                fmt::format("{} {} is {}, not purged", entity, standing.entity_id, standing.state),
                standing.wait ? "it is waiting for " + standing.wait->what : "");
  }
  const state::Tombstone& stone = *standing.deletion;
  if (stone.talk.is_open()) {
    throw Error(ErrorKind::refused,
                fmt::format("{} {} is purged here, but not yet in every service", entity,
                            standing.entity_id),
                "it is waiting for " + standing.wait->what);
  }
  const Model& model = service.model();
  const Point* point = model.point_of(stone.entity_type);
  if (point == nullptr)
    throw Error(ErrorKind::usage, "the config has no entity " + stone.entity_type);

  cascade::Lookout lookout(*service.site.db, service.pace());
  lookout.look([&](sql::Transaction& tx) {
    receipt.looked_at = tx.inspector().now();
    receipt.targets = state::read_delivered(tx, service.store(), stone.id);
  });
  const auto look_at = [&](const state::Claims& claims) {
    const Leftovers found = find_leftovers(lookout, model, claims, true);
    for (const auto& [table, rows] : found.referrers) receipt.left[table] += rows;
    for (const auto& [table, rows] : found.kept) receipt.kept[table] += rows;
    // Any other key may have been given to a new row.
    for (const state::Claim& claim : found.alive) {
      if (claim.is_root) ++receipt.left[point->end().table().family().label];
    }
  };
  for_each_page(lookout, service.store(), {stone.id}, [&](const state::Claims& claims) {
    receipt.has_claims = true;
    look_at(claims);
  });
  if (!receipt.has_claims) look_at({{.target = point->id, .key = stone.key, .is_root = true}});
  receipt.archives = archives_of(service, *point);
  return receipt;
}

}  // namespace sexton::erasure
