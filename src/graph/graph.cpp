#include "graph/graph.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "graph/assignments.h"
#include "graph/declared.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "graph/tenants.h"
#include "sql/canonical.h"

namespace sexton::graph {
namespace {

// A foreign key holds across partitions, but is not inherited.
sql::Relation bound_by_key(const sql::Table& table) {
  return {&table, !table.children.empty() && !table.partitioned};
}

void set_action(Link& link, const sql::ForeignKey& key) {
  link.action = key.on_delete == sql::KeyAction::cascade ? Action::remove : Action::restrict;
  const bool to_default = key.on_delete == sql::KeyAction::set_default;
  if (!to_default && key.on_delete != sql::KeyAction::set_null) return;

  const auto& names = key.set_columns.empty() ? key.columns : key.set_columns;
  std::vector<Assignment> set;
  for (const sql::Column* column : link.from.table().columns_named(names)) {
    const bool has_default = to_default && column->default_value;
    if (!has_default && !column->nullable) return;  // The database would refuse it.
    set.push_back({column, has_default ? sql::Sql(*column->default_value) : sql::Sql("NULL")});
  }
  link.action = Action::nullify;
  link.set = std::move(set);
  link.sets_only_nulls = !to_default;
}

Link link_of(const sql::Table& table, const sql::ForeignKey& key, const sql::Traits& traits) {
  Link link{.place = {fmt::format("foreign key {}of {}", key.name.empty() ? "" : key.name + " ",
                                  table.label)},
            .from = {bound_by_key(table), table.columns_named(key.columns)},
            .to = {bound_by_key(*key.to), key.to->columns_named(key.to_columns)}};
  set_action(link, key);
  link.is_mistyped =
      !std::ranges::equal(link.from.columns, link.to.columns, [&](auto* from, auto* to) {
        return traits.loose_types ? from->type == to->type : sql::compares_natively({from, to});
      });
  link.has_period = key.has_period;
  return link;
}

std::vector<std::pair<std::string, std::string>> column_pairs(const Link& link) {
  std::vector<std::pair<std::string, std::string>> pairs;
  pairs.reserve(link.from.columns.size());
  for (std::size_t i = 0; i < link.from.columns.size(); ++i) {
    pairs.emplace_back(link.from.columns[i]->name, link.to.columns[i]->name);
  }
  std::ranges::sort(pairs);
  return pairs;
}

bool overrides(const Link& declared, const Link& key) {
  if (declared.from.embedded_id || !overlaps(declared.from.relation, key.from.relation) ||
      !overlaps(declared.to.relation, key.to.relation) ||
      column_pairs(declared) != column_pairs(key)) {
    return false;
  }
  if (key.has_period) {
    throw declared.place.error(
        fmt::format("{} has a PERIOD, and a link matches only equal values", key.place.text),
        "leave the period's column out of the link, or remove the link");
  }
  if (!covers(declared.from.relation, key.from.relation) ||
      !covers(declared.to.relation, key.to.relation)) {
    throw declared.place.error(
        fmt::format("this link would override {} for only some partitions", key.place.text),
        fmt::format("link {} to {}", describe(key.from), describe(key.to)));
  }
  return true;
}

// A row that `keep` or `redact` leaves referring to a deleted one would break the foreign key.
void reconcile(Link& declared, const Link& key) {
  if (declared.action != Action::keep && declared.action != Action::redact) return;
  if (sets_any(declared, key.from.columns)) return;
  if (declared.action == Action::redact && key.action == Action::nullify) {
    declared.set.insert(declared.set.end(), key.set.begin(), key.set.end());
  } else {
    declared.conflict = key.place.text;
  }
}

// Rows that no overriding link selects still follow the foreign key. Returns whether any can.
bool narrow(Link& key, std::vector<Link>& declared) {
  bool applies = true;
  std::vector<sql::Sql> outside;
  for (Link& link : declared) {
    if (!overrides(link, key)) continue;
    reconcile(link, key);
    link.is_mistyped |= key.is_mistyped;
    if (link.when.empty()) applies = false;
    const sql::Sql unselected("{} IS NOT TRUE", link.when);
    outside.push_back(unselected);
    key.when_has_query |= link.when_has_query;
  }
  key.when = sql::join(outside, " AND ");
  return applies;
}

// Whether the columns are something else than the table's key, or a part of it.
bool is_name(const End& end, const config::Config& config, const sql::Catalog& catalog) {
  const std::vector<std::string> key = sql::names_of(key_of(end.table(), config, catalog));
  return !key.empty() && std::ranges::any_of(end.columns, [&](const sql::Column* each) {
    return std::ranges::count(key, each->name) == 0;
  });
}

Link shared_value_of(const Link& link, const sql::Dialect& dialect) {
  const bool are_alike =
      std::ranges::equal(link.from.columns, link.to.columns, [](auto* from, auto* to) {
        return sql::compares_natively({from, to}) && from->collation == to->collation;
      });
  const auto value_of = [&](const End& end) {
    return are_alike ? sql::name_list(sql::names_of(end.columns)) : key_text(dialect, end, link.to);
  };
  return {.place = link.place,
          .from = link.to,
          .to = link.to,
          .action = Action::restrict,
          .when = sql::Sql("(({}) IN (SELECT {} FROM {} WHERE {}))", value_of(link.to),
                           value_of(link.from), dialect.relation(link.from.relation),
                           sql::all_of({link.when})),
          .obstacle = fmt::format(
              "a row that stays has the same value in {}, so the rows of {} may be its own: give "
              "one of the two another value, or delete those rows yourself",
              describe(link.to), describe(link.from))};
}

// A key is not meant to repeat, so it is not worth asking whether anything refers to a duplicate.
void add_shared_key(Graph& graph, const End& key, const Place& place) {
  const auto is_same = [&](const Link& each) {
    return each.when.empty() && each.to.relation == key.relation && each.to.columns == key.columns;
  };
  if (key.columns.empty() || is_unique(key) || std::ranges::any_of(graph.shared_values, is_same))
    return;
  graph.shared_values.push_back(
      {.place = place,
       .from = key,
       .to = key,
       .action = Action::restrict,
       .obstacle = fmt::format("{} is not unique, and a row that stays has the same value",
                               describe(key))});
}

void add_shared_values(Graph& graph, const config::Config& config, const sql::Catalog& catalog,
                       const sql::Dialect& dialect) {
  for (const Link& link : graph.links) {
    if (link.action == Action::keep || link.action == Action::restrict || is_unique(link.to))
      continue;
    if (!link.from.embedded_id && is_name(link.to, config, catalog)) {
      graph.shared_values.push_back(shared_value_of(link, dialect));
    } else {
      add_shared_key(graph, link.to, link.place);
    }
  }
  const auto add_key_of = [&](const config::TableName& name, const Place& place) {
    const sql::Table& table = find_table(catalog, name, place);
    add_shared_key(graph, {{&table}, key_of(table, config, catalog)}, place);
  };
  for (const config::TableOptions& each : config.tables) {
    if (each.mark) add_key_of(each.table, each.place);
  }
  for (const config::Entity& each : config.entities) {
    if (config.stream && each.is_owned()) add_key_of(*each.table, each.place);
  }
}

void add_redactions(Graph& graph, const config::Config& config, const sql::Catalog& catalog,
                    const sql::Dialect& dialect) {
  for (const config::Entity& each : config.entities) {
    if (each.redact.empty() || !each.table) continue;
    const sql::Table& table = find_table(catalog, *each.table, each.place);
    const Link& link = graph.redactions.emplace_back(
        redaction_of({{&table}, key_of(table, config, catalog)}, each.redact, each.place, dialect));
    if (each.tenant && sets_any(link, {&find_column(table, *each.tenant, each.place)}))
      throw each.place.error("its tenant is a part of its name, so it cannot be redacted");
  }
}

}  // namespace

sql::KeyColumn::Rule Link::rule(std::size_t column) const {
  using enum sql::KeyColumn::Rule;
  if (has_period && column + 1 == from.columns.size()) return overlapping;
  return is_mistyped ? converted : equal;
}

Graph build(const config::Config& config, const sql::Catalog& catalog,
            const sql::Dialect& dialect) {
  Graph graph{.links = declared_links(config, catalog, dialect)};
  std::vector<Link> keys;
  for (const sql::Table& table : catalog.tables) {
    for (const sql::ForeignKey& key : table.foreign_keys) {
      Link link = link_of(table, key, dialect.traits());
      graph.constraints.push_back({link.from, link.to, key.on_delete == sql::KeyAction::cascade});
      if (narrow(link, graph.links)) keys.push_back(std::move(link));
    }
  }
  std::ranges::move(keys, std::back_inserter(graph.links));
  align_with_tenants(graph.links, config, catalog);
  add_shared_values(graph, config, catalog, dialect);
  add_redactions(graph, config, catalog, dialect);
  return graph;
}

bool has_query(const sql::Sql& condition) {
  return absl::AsciiStrToLower(condition.show('"')).find("select") != std::string::npos;
}

sql::Columns read_by_when(const Link& link) {
  const std::string text = absl::AsciiStrToLower(link.when.show('"'));
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_');
  };
  sql::Columns columns;
  for (const sql::Column& column : link.from.table().columns) {
    const std::string name = absl::AsciiStrToLower(column.name);
    std::size_t at = text.find(name);
    while (at != std::string::npos && (in_word(at - 1) || in_word(at + name.size()))) {
      at = text.find(name, at + 1);
    }
    if (at != std::string::npos) columns.push_back(&column);
  }
  return columns;
}

bool covers(sql::Relation outer, sql::Relation inner) {
  if (!outer.only) return outer.table->includes(*inner.table);
  return outer.table == inner.table && inner.only;
}

bool overlaps(sql::Relation a, sql::Relation b) {
  return covers(a, {b.table, true}) || covers(b, {a.table, true});
}

std::string describe(const End& end) {
  return fmt::format("{}({})", end.table().label, fmt::join(sql::names_of(end.columns), ", "));
}

}  // namespace sexton::graph
