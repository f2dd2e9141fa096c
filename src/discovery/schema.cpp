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

// A table without a proper key falls back to its shortest unique index, or a column named like a
// key.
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

std::set<const sql::Table*> archives(const config::Config& config, const sql::Catalog& catalog) {
  std::set<const sql::Table*> tables;
  for (const config::TableOptions& each : config.tables) {
    if (each.archive && each.archive->table)
      tables.insert(&graph::find_table(catalog, *each.archive->table, each.place));
  }
  return tables;
}

// This bounds the search, because foreign keys may form a cycle.
constexpr int longest_detour = 6;

bool has(const graph::End& end, const sql::Column& column) {
  return std::ranges::count(end.columns, column.name, &sql::Column::name) > 0;
}

// The columns that `part` of a wider link refers to, if no row can outlive the one it refers to. A
// link passes over a row that has a NULL in any of its columns.
std::optional<graph::End> passed_on(const graph::Link& link, const graph::End& part) {
  const bool binds = link.action == graph::Action::remove || link.action == graph::Action::restrict;
  if (!binds || !link.when.empty()) return std::nullopt;
  graph::End referred{link.to.relation};
  for (std::size_t i = 0; i < link.from.columns.size(); ++i) {
    if (has(part, *link.from.columns[i])) {
      referred.columns.push_back(link.to.columns[i]);
    } else if (link.from.columns[i]->nullable) {
      return std::nullopt;
    }
  }
  return referred;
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
  const std::set<std::string> schemas = graph::schemas_in_use(config, catalog);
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
    references_.emplace(&link.from.table().family(), Reference{link.from, &link});
  }
  for (const config::Link& link : config.links) {
    if (!link.entity) continue;
    const sql::Table& table = graph::find_table(catalog, link.from, link.place);
    references_.emplace(
        &table.family(),
        Reference{{{&table}, graph::find_columns(table, link.from.columns, link.place)}});
  }
}

bool Schema::is_linked(const graph::End& from, const sql::Table* to) const {
  return is_linked(from, to, longest_detour);
}

bool Schema::is_linked(const graph::End& from, const sql::Table* to, int detours) const {
  const auto [first, last] = references_.equal_range(&from.table().family());
  return std::any_of(first, last, [&](const auto& entry) {
    const Reference& reference = entry.second;
    const auto shared = std::ranges::count_if(
        from.columns, [&](const sql::Column* column) { return has(reference.from, *column); });
    if (shared == 0 || !graph::overlaps(reference.from.relation, from.relation)) return false;
    if (to != nullptr && reference.link != nullptr &&
        &reference.link->to.table().family() == &to->family())
      return true;
    if (shared < std::ssize(from.columns)) return false;
    if (to == nullptr || reference.link == nullptr) return true;
    if (shared == std::ssize(reference.from.columns) && detours == longest_detour) return true;
    const std::optional<graph::End> next = passed_on(*reference.link, from);
    return next && detours > 0 && is_linked(*next, to, detours - 1);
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

}  // namespace sexton::discovery
