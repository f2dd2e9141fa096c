#include "graph/stale.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>

#include "config/snapshot.h"
#include "graph/names.h"
#include "sql/inspector.h"

namespace sexton::graph {
namespace {

std::optional<Error> error_of(const std::function<void()>& resolve) {
  try {
    resolve();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return error;
  }
}

class StaleFinder {
 public:
  StaleFinder(const config::Config& config, const sql::Catalog& catalog, sql::Connection& db)
      : config_(config), catalog_(catalog), db_(db) {}

  std::optional<StalePart> judge(const config::Link& link, bool was_installed) const {
    const std::optional<config::TableName> to = referred_name(link);
    const std::optional<Error> error = error_of([&] {
      const sql::Table& table = resolve(link.from, link.place);
      if (link.tenant) find_column(table, *link.tenant, link.place);
      for (const config::Assignment& each : link.set) find_column(table, each.column, link.place);
      if (link.when) rehearse(table, *link.when, link.place);
      if (to) resolve_referred(*to, link.place);
    });
    if (!error) return std::nullopt;
    StalePart part{*error};
    part.from = look_for_table(catalog_, link.from);
    const bool is_lost =
        (to && look_for_table(catalog_, *to) == nullptr) || (link.collect && part.from == nullptr);
    if (is_lost && !was_installed) return std::nullopt;
    if (!to) part.entity = link.entity.value_or("");
    if (to && link.on_delete != Action::keep) part.parents = candidates(*to);
    if (link.on_delete == Action::remove) part.children = candidates(link.from);
    if (to && link.collect) {
      std::ranges::copy(candidates(link.from), std::back_inserter(part.parents));
      std::ranges::copy(candidates(*to), std::back_inserter(part.children));
    }
    return part;
  }

  std::optional<StalePart> judge(const config::Entity& entity) const {
    if (!entity.table) return std::nullopt;
    const auto error = error_of([&] {
      resolve_referred(*entity.table, entity.place);
      for (const config::Assignment& each : entity.redact)
        find_column(resolve(*entity.table, entity.place), each.column, entity.place);
      if (entity.tenant)
        find_column(resolve(*entity.table, entity.place), *entity.tenant, entity.place);
    });
    if (!error) return std::nullopt;
    StalePart part{*error, {}, candidates(*entity.table)};
    if (config_.stream) part.parents = part.children;
    part.stops_all_erasure = true;
    return part;
  }

  std::optional<StalePart> judge(const config::TableOptions& options) const {
    const auto error = error_of([&] {
      const sql::Table& table = find_table(catalog_, options.table, options.place);
      find_columns(table, options.key, options.place);
      if (options.mark) find_column(table, options.mark->column, options.place);
    });
    if (!error) return std::nullopt;
    StalePart part{*error};
    part.stops_all_erasure = look_for_table(catalog_, options.table) != nullptr;
    if (options.archive || part.stops_all_erasure) part.parents = candidates(options.table);
    return part;
  }

 private:
  std::optional<config::TableName> referred_name(const config::Link& link) const {
    if (link.to) return link.to;
    const auto entity = std::ranges::find(config_.entities, link.entity, &config::Entity::name);
    return entity == config_.entities.end() ? std::nullopt : entity->table;
  }

  const sql::Table& resolve(const config::TableName& name, const Place& place) const {
    const sql::Table& table = find_table(catalog_, name, place);
    find_columns(table, name.columns, place);
    return table;
  }

  // Without columns, the name stands for the table's `key`, if it has one.
  void resolve_referred(const config::TableName& name, const Place& place) const {
    const sql::Table& table = resolve(name, place);
    for (const config::TableOptions& options : config_.tables) {
      if (name.columns.empty() && look_for_table(catalog_, options.table) == &table)
        find_columns(table, options.key, options.place);
    }
  }

  // Any other failure is left to `check_conditions`.
  void rehearse(const sql::Table& table, const std::string& when, const Place& place) const {
    try {
      sql::Transaction tx(db_, {.read_only = true});
      tx.inspector().rehearse(sql::Sql("SELECT 1 FROM {} WHERE {}",
                                       db_.dialect().relation({&table}), sql::Fragment{when}));
    } catch (const sql::Failure& failure) {
      if (failure.cause() != sql::Cause::invalid) return;
      throw place.error(std::string("`when` cannot be used: ") + failure.what(),
                        "write one SQL condition on the columns of " + table.label);
    }
  }

  Relations candidates(const config::TableName& name) const {
    const sql::Table* table = look_for_table(catalog_, name);
    return table != nullptr ? Relations{{table}} : unnamed_tables(config_, catalog_);
  }

  const config::Config& config_;
  const sql::Catalog& catalog_;
  sql::Connection& db_;
};

}  // namespace

Relations unnamed_tables(const config::Config& config, const sql::Catalog& catalog) {
  std::set<const sql::Table*> named;
  config::Config copy = config;
  config::for_each_table_name(copy, [&](const config::TableName& name) {
    if (const sql::Table* table = look_for_table(catalog, name)) named.insert(&table->family());
  });
  Relations tables;
  for (const sql::Table& table : catalog.tables) {
    if (!table.is_view && !named.contains(&table.family())) tables.push_back({&table});
  }
  return tables;
}

StaleParts remove_stale_parts(config::Config& config, const sql::Catalog& catalog,
                              sql::Connection& db, bool was_installed) {
  const config::Config whole = config;
  const StaleFinder finder(whole, catalog, db);
  StaleParts parts;
  const auto take = [&](std::optional<StalePart> part) {
    if (part) parts.push_back(*part);
    return part.has_value();
  };
  std::erase_if(config.links,
                [&](const config::Link& link) { return take(finder.judge(link, was_installed)); });
  // The type of another service's IDs is known only from the columns that refer to them.
  for (StalePart& part : parts) {
    part.stops_all_erasure = !part.entity.empty() && std::ranges::count(config.links, part.entity,
                                                                        &config::Link::entity) == 0;
  }
  if (!was_installed) return parts;
  std::erase_if(config.entities, [&](const auto& entity) { return take(finder.judge(entity)); });
  std::erase_if(config.tables, [&](const auto& options) { return take(finder.judge(options)); });
  return parts;
}

const StalePart* stale_part_in(const StaleParts& parts, const Graph& graph,
                               const Relations& roots) {
  if (parts.empty()) return nullptr;
  const Relations tree = deleted_with(graph, roots);
  const auto found = std::ranges::find_if(parts, [&](const StalePart& part) {
    return std::ranges::any_of(tree, [&](sql::Relation each) {
      return each.table->is_remote ? each.table->name == part.entity : is_among(part.parents, each);
    });
  });
  return found == parts.end() ? nullptr : &*found;
}

}  // namespace sexton::graph
