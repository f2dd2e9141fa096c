#include "discovery/schema.h"

#include <algorithm>
#include <set>

#include "discovery/words.h"
#include "graph/names.h"
#include "sql/canonical.h"
#include "sql/inspector.h"

namespace sexton::discovery {
namespace {

using sql::TypeClass;

// Failing a proper key: the shortest unique index, or a column that is named like one.
sql::Columns likely_key(const sql::Table& table) {
  const sql::Index* best = nullptr;
  for (const sql::Index& index : table.indexes) {
    if (index.unique && (best == nullptr || index.columns.size() < best->columns.size()))
      best = &index;
  }
  if (best != nullptr) return table.columns_named(best->columns);
  for (const sql::Column& column : table.columns) {
    if (joined(words_of(column.name)) == "id") return {&column};
  }
  return {};
}

std::set<std::string> schemas_in_use(const config::Config& config, const sql::Catalog& catalog,
                                     const std::vector<graph::Entity>& entities) {
  std::set<std::string> schemas;
  for (const graph::Entity& each : entities) schemas.insert(each.key.table().schema);
  for (const config::Link& each : config.links)
    schemas.insert(graph::find_table(catalog, each.from, each.place).schema);
  for (const config::Policy& each : config.retention)
    schemas.insert(graph::find_table(catalog, each.table, each.place).schema);
  return schemas;
}

std::set<const sql::Table*> archives(const config::Config& config, const sql::Catalog& catalog) {
  std::set<const sql::Table*> tables;
  for (const config::TableOptions& each : config.tables) {
    if (each.archive && each.archive->table)
      tables.insert(&graph::find_table(catalog, *each.archive->table, each.place));
  }
  return tables;
}

bool can_be_key(const sql::Column& column) {
  using enum TypeClass;
  const TypeClass type = column.type_class;
  return type == integer || type == decimal || type == text || type == uuid || type == binary ||
         type == dynamic || type == id || column.type.ends_with("citext");
}

bool is_loose(const sql::Column& column) {
  return column.type_class == TypeClass::dynamic || column.type_class == TypeClass::id;
}

}  // namespace

Schema::Schema(sql::Connection& db, const sql::Catalog& catalog, const config::Config& config,
               const graph::Graph& graph)
    : graph_(graph), entities_(graph::entities_of(config, catalog)) {
  const std::set<std::string> schemas = schemas_in_use(config, catalog, entities_);
  const std::set<const sql::Table*> left_out = archives(config, catalog);
  sql::Transaction tx(db, {.read_only = true});
  for (const sql::Table& table : catalog.tables) {
    if (table.is_view || is_state(table) || left_out.contains(&table)) continue;
    if (table.parent != nullptr && table.parent->partitioned) continue;
    if (!tx.inspector().is_local(table) && !schemas.contains(table.schema)) continue;
    tables_.push_back(&table);
    const sql::Columns key = graph::key_of(table, config, catalog);
    keys_[&table] = key.empty() ? likely_key(table) : key;
  }
  for (const graph::Link& link : graph.links) {
    ties_.emplace(&link.from.table().family(), Tie{link.from, &link.to.table().family()});
  }
  for (const config::Link& link : config.links) {
    if (!link.entity) continue;
    const sql::Table& table = graph::find_table(catalog, link.from, link.place);
    ties_.emplace(&table.family(),
                  Tie{{{&table}, graph::find_columns(table, link.from.columns, link.place)}});
  }
}

// A wider link to another table passes over a row that has a NULL in any of its columns.
bool Schema::is_linked(const graph::End& from, const sql::Table* to) const {
  const auto [first, last] = ties_.equal_range(&from.table().family());
  return std::any_of(first, last, [&](const auto& entry) {
    const Tie& tie = entry.second;
    const auto is_tied = [&](const sql::Column* column) {
      return std::ranges::count(tie.from.columns, column->name, &sql::Column::name) > 0;
    };
    const auto may_be_missing = [&](const sql::Column* column) {
      return column->nullable &&
             std::ranges::count(from.columns, column->name, &sql::Column::name) == 0;
    };
    if (!graph::overlaps(tie.from.relation, from.relation)) return false;
    if (to != nullptr && tie.to == &to->family() && std::ranges::any_of(from.columns, is_tied) &&
        from.columns.size() > 1) {
      return true;
    }
    return std::ranges::all_of(from.columns, is_tied) &&
           (to == nullptr || tie.to == &to->family() ||
            std::ranges::none_of(tie.from.columns, may_be_missing));
  });
}

bool is_state(const sql::Table& table) {
  return table.name.starts_with("sexton_");
}

sql::Columns own_columns(const sql::Table& table) {
  sql::Columns columns;
  for (const sql::Column& column : table.columns) {
    if (table.parent == nullptr || table.parent->column(column.name) == nullptr)
      columns.push_back(&column);
  }
  return columns;
}

bool has_same_type(const sql::Column& from, const sql::Column& to) {
  if (is_loose(from) || is_loose(to)) {
    // SQLite's DATETIME is as loose as no type at all.
    const bool is_time = has_any(words_of(from.type), "date datetime time timestamp");
    return from.type == to.type || (can_be_key(from) && can_be_key(to) && !is_time);
  }
  return sql::compares_natively({&from, &to});
}

bool can_refer(const sql::Column& from, const sql::Column& to) {
  if (has_same_type(from, to)) return true;
  const auto is_text = [](const sql::Column& column) {
    return column.type_class == TypeClass::text || column.type.ends_with("citext");
  };
  const auto has_text = [](const sql::Column& column) {
    return can_be_key(column) && column.type_class != TypeClass::binary && !is_loose(column);
  };
  return has_text(from) && has_text(to) && (is_text(from) || is_text(to));
}

const sql::Column* label_column(const sql::Table& table, const sql::Column& column) {
  Words stem = words_of(column.name);
  if (stem.size() < 2 || !is_among(stem.back(), "id uuid pk")) return nullptr;
  stem.pop_back();
  for (const sql::Column& other : table.columns) {
    const bool holds_words = other.type_class == TypeClass::text ||
                             other.type_class == TypeClass::other || is_loose(other);
    if (!holds_words) continue;
    const Words words = words_of(other.name);
    if (is_among(words.back(), "type kind class table model") &&
        joined(std::span(words).first(words.size() - 1)) == joined(stem)) {
      return &other;
    }
  }
  return nullptr;
}

}  // namespace sexton::discovery
