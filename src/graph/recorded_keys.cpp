#include "graph/recorded_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "config/snapshot.h"
#include "graph/declared.h"

namespace sexton::graph {
namespace {

Link ends_of(const sql::Table& table, const sql::ForeignKey& key) {
  Link link{.from = {{&table}, table.columns_named(key.columns)},
            .to = {{key.to}, key.to->columns_named(key.to_columns)},
            .action = Action::nullify};
  if (key.on_delete == sql::KeyAction::cascade) link.action = Action::remove;
  if (key.on_delete == sql::KeyAction::restrict) link.action = Action::restrict;
  return link;
}

// The link may have a tenant's column besides.
bool replaces_key(const Link& link, const Link& key) {
  const std::vector<std::string> names = sql::names_of(link.from.columns);
  return link.when.empty() && !link.from.embedded_id &&
         overlaps(link.from.relation, key.from.relation) &&
         overlaps(link.to.relation, key.to.relation) &&
         std::ranges::all_of(key.from.columns, [&](const sql::Column* each) {
           return std::ranges::count(names, each->name) > 0;
         });
}

bool is_replaced_by(const std::vector<Link>& links, const Link& key) {
  return std::ranges::any_of(links, [&](const Link& each) { return replaces_key(each, key); });
}

// Where a database is the only schema, a copy of it may have another name.
config::TableName recorded_name(const End& end, const std::string& home) {
  config::TableName name{.table = {end.table().name, true}};
  if (end.table().schema != home) name.schema = {end.table().schema, true};
  for (const sql::Column* column : end.columns) name.columns.push_back({column->name, true});
  return name;
}

std::optional<End> recorded_end(config::TableName name, const std::string& home,
                                const sql::Catalog& catalog) {
  if (!name.schema) name.schema = {home, true};
  const sql::Table* table = look_for_table(catalog, name);
  if (table == nullptr) return std::nullopt;
  End end{{table}, {}};
  for (const config::Name& each : name.columns) {
    const sql::Column* column = table->column(each.text);
    if (column == nullptr) return std::nullopt;
    end.columns.push_back(column);
  }
  return end;
}

}  // namespace

std::vector<Link> keys_into(const Relations& relations, const sql::Catalog& catalog) {
  std::vector<Link> keys;
  for (const sql::Table& table : catalog.tables) {
    for (const sql::ForeignKey& key : table.foreign_keys) {
      if (is_among(relations, {key.to})) keys.push_back(ends_of(table, key));
    }
  }
  return keys;
}

std::vector<Link> without_declared(std::vector<Link> keys, const config::Config& config,
                                   const sql::Catalog& catalog, const sql::Dialect& dialect) {
  const std::vector<Link> declared = declared_links(config, catalog, dialect);
  std::erase_if(keys, [&](const Link& key) { return is_replaced_by(declared, key); });
  return keys;
}

std::string record_keys(const std::string& snapshot, const std::string& home,
                        const std::vector<Link>& keys) {
  std::vector<config::Link> named;
  named.reserve(keys.size());
  for (const Link& key : keys) {
    named.push_back({.from = recorded_name(key.from, home),
                     .to = recorded_name(key.to, home),
                     .on_delete = key.action});
  }
  return config::with_foreign_keys(snapshot, named);
}

std::vector<Link> dropped_keys(const std::string& snapshot, const std::string& home,
                               const sql::Catalog& catalog) {
  std::vector<Link> dropped;
  for (const config::Link& each : config::foreign_keys_in(snapshot)) {
    if (!each.to) continue;
    const std::optional<End> from = recorded_end(each.from, home, catalog);
    const std::optional<End> to = recorded_end(*each.to, home, catalog);
    if (!from || !to) continue;
    const Link key{.from = *from, .to = *to, .action = each.on_delete};
    const auto has_key = [&](const sql::Table* table) {
      return std::ranges::any_of(table->foreign_keys, [&](const sql::ForeignKey& now) {
        return replaces_key(ends_of(*table, now), key);
      });
    };
    if (!has_key(&from->table()) && !has_key(&from->table().family())) dropped.push_back(key);
  }
  return dropped;
}

StaleParts dropped_key_parts(const std::string& snapshot, const std::string& home,
                             const sql::Catalog& catalog) {
  StaleParts parts;
  for (const Link& key : dropped_keys(snapshot, home, catalog)) {
    StalePart part{Error(ErrorKind::usage, describe_dropped_key(key)), {key.to.relation}};
    if (key.action == Action::remove) part.children = {key.from.relation};
    part.from = &key.from.table();
    parts.push_back(std::move(part));
  }
  return parts;
}

std::string describe_dropped_key(const Link& key) {
  std::string action;
  if (key.action != Action::remove)
    action = key.action == Action::nullify ? ", on_delete: nullify" : ", on_delete: restrict";
  return fmt::format(
      "the foreign key of {} has been dropped, and its rows are found only if `links` has "
      "`{{from: '{}', to: '{}'{}}}`",
      describe(key.from), describe(key.from), describe(key.to), action);
}

}  // namespace sexton::graph
