#include "discovery/checks.h"
#include "graph/names.h"

namespace sexton::discovery {
namespace {

// Returns the links that the config declares, except those that keep their rows.
std::vector<const graph::Link*> acting_links(const config::Config& config, const Schema& schema) {
  std::set<std::string> places;
  for (const config::Link& each : config.links) places.insert(each.place.text);
  std::vector<const graph::Link*> links;
  for (const graph::Link& link : schema.links()) {
    if (link.action != graph::Action::keep && places.contains(link.place.text))
      links.push_back(&link);
  }
  return links;
}

}  // namespace

// Unlike planning, this continues past an unsupported table, so that all problems are reported at
// once.
Reach::Reach(const erasure::Database& database, const Schema& schema) {
  const auto family_of = [&](const config::TableName& name, const Place& place) {
    return &graph::find_table(database.catalog, name, place).family();
  };
  Tables queue;
  const auto lose_rows = [&](const sql::Table* table) {
    if (deleted.insert(table).second) queue.push_back(table);
  };
  for (const graph::Entity& entity : schema.entities()) {
    lose_rows(&entity.key.table().family());
    if (!entity.config->redact.empty()) updated.insert(&entity.key.table().family());
  }
  for (const config::Policy& each : database.config.retention) {
    const sql::Table* table = family_of(each.table, each.place);
    read.insert(table);
    if (each.set.empty()) {
      lose_rows(table);
    } else {
      updated.insert(table);
    }
  }
  const std::vector<const graph::Link*> declared = acting_links(database.config, schema);
  for (const graph::Link* link : declared) {
    if (database.config.orphans && link->action == graph::Action::remove)
      lose_rows(&link->from.table().family());
  }
  while (!queue.empty()) {
    const sql::Table* table = queue.back();
    queue.pop_back();
    read.insert(table);
    for (const graph::Link& link : schema.links()) {
      const sql::Table* from = &link.from.table().family();
      const sql::Table* to = &link.to.table().family();
      if (link.collect && from == table) lose_rows(to);
      if (to != table || (link.action == graph::Action::keep && !link.collect)) continue;
      followed.push_back(&link);
      read.insert(from);
      if (link.action == graph::Action::remove) lose_rows(from);
      if (!link.set.empty()) updated.insert(from);
    }
  }
  for (const config::TableOptions& each : database.config.tables) {
    const sql::Table* table = family_of(each.table, each.place);
    if (each.mark && deleted.contains(table) && !schema.entities().empty()) updated.insert(table);
  }
  covered = deleted;
  for (const config::Policy& each : database.config.retention)
    covered.insert(family_of(each.table, each.place));
  // A scan for orphans reads both ends of a link, even one that no entity or policy reaches.
  for (const graph::Link* link : declared) {
    const sql::Table* from = &link->from.table().family();
    const sql::Table* to = &link->to.table().family();
    if (!deleted.contains(to)) followed.push_back(link);
    read.insert({from, to});
    covered.insert(to);
    if (link->action == graph::Action::remove) covered.insert(from);
    if (database.config.orphans && !link->set.empty()) updated.insert(from);
  }
  for (const sql::Table& table : database.catalog.tables) {
    if (read.contains(&table)) in_order.push_back(&table);
  }
}

}  // namespace sexton::discovery
