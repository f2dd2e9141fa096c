#include "erasure/hiding.h"

#include <fmt/format.h>

#include <algorithm>

#include "cascade/plan/statements.h"
#include "erasure/mark.h"

namespace sexton::erasure {
namespace {

// The means by which the rows of one table can be hidden.
struct TableHiding {
  const sql::Table* table = nullptr;
  const config::Mark* mark = nullptr;
  bool has_live_view = false;
};

// The recorded config does not list the live views, so the catalog is asked too.
TableHiding table_hiding(const config::Config& config, const sql::Catalog& catalog,
                         const sql::Table& table) {
  TableHiding found{&table};
  found.has_live_view = std::ranges::any_of(catalog.tables, [&](const sql::Table& each) {
    return each.is_view && each.schema == table.schema && each.name == table.name + "_live";
  });
  for (const config::TableOptions& options : config.tables) {
    if (graph::look_for_table(catalog, options.table) != &table) continue;
    if (options.mark) found.mark = &*options.mark;
    found.has_live_view |= options.live_view;
  }
  return found;
}

std::vector<TableHiding> tables_showing(const config::Config& config, const sql::Catalog& catalog,
                                        const graph::Entity& entity) {
  if (!entity.key.table().is_remote) return {table_hiding(config, catalog, entity.key.table())};
  std::vector<TableHiding> tables;
  for (const config::Link& link : config.links) {
    if (link.entity != entity.name() || link.on_delete != graph::Action::remove || link.at_request)
      continue;
    const sql::Table* table = graph::look_for_table(catalog, link.from);
    if (table != nullptr && std::ranges::count(tables, table, &TableHiding::table) == 0)
      tables.push_back(table_hiding(config, catalog, *table));
  }
  return tables;
}

}  // namespace

Hiding hiding_of(const config::Config& config, const sql::Catalog& catalog,
                 const graph::Entity& entity) {
  std::vector<std::string> means;
  std::vector<std::string> visible;
  for (const auto& [table, mark, has_live_view] : tables_showing(config, catalog, entity)) {
    if (mark != nullptr)
      means.push_back(fmt::format("the mark {}.{}", table->label, mark->column.text));
    if (has_live_view) means.push_back(fmt::format("the view {}_live", table->label));
    if (mark == nullptr && !has_live_view) visible.push_back(table->label);
  }
  if (visible.empty()) return {fmt::format("{}", fmt::join(means, " and "))};
  return {{},
          fmt::format("the application can still see its rows of {} until the purge: under "
                      "`tables`, add a `mark` or a `live_view`, or have the application check "
                      "sexton_deleted",
                      fmt::join(visible, ", "))};
}

bool is_hidden(sql::Transaction& tx, const config::Config& config, const sql::Catalog& catalog,
               const graph::Entity& entity, const std::string& key, bool is_marked) {
  const std::vector<TableHiding> tables = tables_showing(config, catalog, entity);
  return !tables.empty() && std::ranges::all_of(tables, [&](const TableHiding& each) {
    if (each.has_live_view) return true;
    if (each.mark == nullptr) return false;
    if (entity.key.table().is_remote) return is_marked;
    sql::Rows keys(entity.key.columns.size());
    keys.add_fingerprinted(key, keys.width());
    const sql::Dialect& dialect = tx.dialect();
    const sql::Sql is_visible(
        "{} AND NOT {}",
        cascade::statements::among(dialect, entity.key.relation, entity.key.columns, keys),
        Mark(*each.table, *each.mark, {}, dialect).is_set());
    return tx.query(cascade::statements::count(dialect, entity.key.relation, is_visible, 1))
               .at(0, 0)
               .integer() == 0;
  });
}

}  // namespace sexton::erasure
