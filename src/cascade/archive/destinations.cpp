#include "cascade/archive/destinations.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/names.h"

namespace sexton::cascade::archive {
namespace {

using Families = std::vector<const sql::Table*>;

bool has(const Families& families, const sql::Table* family) {
  return std::ranges::find(families, family) != families.end();
}

// The families whose rows can go with a row of `first`, nearest first.
Families dependents(const graph::Graph& graph, const sql::Table* first) {
  Families found{first};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const graph::Link& link : graph.links) {
      const sql::Table* from = &link.from.table().family();
      const sql::Table* to = &link.to.table().family();
      if (to == found[i] && link.action == graph::Action::remove && !has(found, from)) {
        found.push_back(from);
      }
      if (from == found[i] && link.collect && !has(found, to)) found.push_back(to);
    }
  }
  found.erase(found.begin());
  return found;
}

struct Declared {
  const sql::Table* family;
  Destination destination;
};

// In the config's order.
std::vector<Declared> declared(const Sources& sources) {
  std::vector<Declared> all;
  for (const config::TableOptions& options : sources.config.tables) {
    if (!options.archive) continue;
    const sql::Table& table = graph::find_table(sources.catalog, options.table, options.place);
    if (table.parent != nullptr) {
      throw options.place.error(fmt::format("{} is archived only with {}, which it is a part of",
                                            table.label, table.family().label),
                                fmt::format("put `archive` on {}", table.family().label));
    }
    Destination destination{.place = options.place, .dir = options.archive->dir.value_or("")};
    if (const auto& name = options.archive->table) {
      destination.history = &graph::find_table(sources.catalog, *name, options.place);
    }
    if (has(sources.deleted, &table)) all.push_back({&table, std::move(destination)});
  }
  return all;
}

void check_source(const sql::Table& family, const Place& place) {
  if (!family.transactional) {
    throw place.error(fmt::format("{} cannot be archived: without transactions, its rows can "
                                  "change between the copy and the delete",
                                  family.label),
                      "convert it to InnoDB");
  }
  if (family.hidden_referrers) {
    throw place.error(fmt::format("{} cannot be archived: this user may not see every table, so a "
                                  "foreign key could delete rows that have no copy",
                                  family.label),
                      fmt::format("grant it SELECT on {}.*", family.schema));
  }
}

// Its rows would be deleted, or block the delete, in the very transaction that writes them.
void check_not_linked(const Sources& sources, const sql::Table* family, const Destination& to) {
  const sql::Table* history = &to.history->family();
  for (const graph::Link& link : sources.graph.links) {
    const sql::Table* parent = &link.to.table().family();
    if (&link.from.table().family() != history || link.action == graph::Action::keep) continue;
    if (!has(sources.deleted, parent)) continue;
    if (parent == family || has(dependents(sources.graph, parent), family) ||
        has(dependents(sources.graph, family), parent)) {
      throw to.place.error(
          fmt::format("the history table's {} refers to {}, whose rows go at the same time",
                      graph::describe(link.from), parent->label),
          "drop that foreign key or link");
    }
  }
}

}  // namespace

Destinations find_destinations(const Sources& sources) {
  const std::vector<Declared> own = declared(sources);
  Destinations all;
  for (const auto& [family, destination] : own) all.emplace(family, destination);
  for (const auto& [family, destination] : own) {
    if (destination.history != nullptr) continue;
    for (const sql::Table* each : dependents(sources.graph, family)) {
      if (has(sources.deleted, each)) all.emplace(each, destination);
    }
  }
  for (const auto& [family, destination] : own) {
    if (destination.history == nullptr) continue;
    check_not_linked(sources, family, destination);
    for (const sql::Table* each : dependents(sources.graph, family)) {
      if (all.contains(each) || !has(sources.deleted, each)) continue;
      throw destination.place.error(
          fmt::format("rows of {} go with {}, and have nowhere to be archived", each->label,
                      family->label),
          fmt::format("give {} an `archive` of its own under `tables`", each->label));
    }
  }
  for (const auto& [family, destination] : all) check_source(*family, destination.place);
  return all;
}

}  // namespace sexton::cascade::archive
