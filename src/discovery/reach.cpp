#include "discovery/checks.h"
#include "graph/names.h"

namespace sexton::discovery {

// Unlike a plan, this goes on past a table that cannot be worked on, so that all is reported at
// once.
Reach::Reach(const erasure::Site& site, const Schema& schema) {
  const auto family_of = [&](const config::TableName& name, const Place& place) {
    return &graph::find_table(site.catalog, name, place).family();
  };
  Tables queue;
  const auto lose_rows = [&](const sql::Table* table) {
    if (deleted.insert(table).second) queue.push_back(table);
  };
  for (const graph::Entity& entity : schema.entities()) lose_rows(&entity.key.table().family());
  for (const config::Policy& each : site.config.retention)
    lose_rows(family_of(each.table, each.place));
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
  for (const config::TableOptions& each : site.config.tables) {
    const sql::Table* table = family_of(each.table, each.place);
    if (each.mark && deleted.contains(table) && !schema.entities().empty()) updated.insert(table);
  }
  covered = deleted;
  for (const config::Link& each : site.config.links) {
    if (each.to && each.on_delete != graph::Action::keep)
      covered.insert(family_of(*each.to, each.place));
  }
  for (const sql::Table& table : site.catalog.tables) {
    if (read.contains(&table)) in_order.push_back(&table);
  }
}

}  // namespace sexton::discovery
