#include "graph/reach.h"

#include <algorithm>
#include <set>

#include "graph/embedded_ids.h"
#include "graph/names.h"

namespace sexton::graph {
namespace {

void add_once(Relations& relations, sql::Relation relation) {
  if (std::ranges::count(relations, relation) == 0) relations.push_back(relation);
}

}  // namespace

Relations deleted_with(const Graph& graph, Relations roots) {
  for (std::size_t next = 0; next < roots.size();) {
    const sql::Relation relation = roots[next++];
    for (const Link& link : graph.links) {
      if (link.action == Action::remove && overlaps(link.to.relation, relation))
        add_once(roots, link.from.relation);
      if (link.collect && overlaps(link.from.relation, relation)) add_once(roots, link.to.relation);
    }
  }
  return roots;
}

Relations touched_by(const Graph& graph, const Relations& roots) {
  const Relations deleted = deleted_with(graph, roots);
  Relations touched = deleted;
  for (const Link& link : graph.links) {
    if (link.action != Action::keep && is_among(deleted, link.to.relation))
      add_once(touched, link.from.relation);
  }
  return touched;
}

bool is_among(const Relations& relations, sql::Relation relation) {
  return std::ranges::any_of(relations,
                             [&](sql::Relation each) { return overlaps(each, relation); });
}

Relations roots_of(const config::Config& config, const sql::Catalog& catalog) {
  Relations roots;
  const auto add = [&](const config::TableName& name) {
    if (const sql::Table* table = look_for_table(catalog, name)) add_once(roots, {table});
  };
  for (const config::Entity& entity : config.entities) {
    if (entity.table) add(*entity.table);
  }
  for (const config::Link& link : config.links) {
    if (link.entity) add(link.from);
  }
  for (const config::Policy& policy : config.retention) add(policy.table);
  return roots;
}

bool same_link(const Link& a, const Link& b) {
  return a.from.relation == b.from.relation && a.to.relation == b.to.relation &&
         holders_of(a.from) == holders_of(b.from) && same_columns(a.from, b.from) &&
         a.to.columns == b.to.columns && a.action == b.action && a.collect == b.collect &&
         a.when.show('"') == b.when.show('"');
}

std::vector<std::string> schemas_of(const Relations& relations) {
  std::set<std::string> schemas;
  for (const sql::Relation each : relations) {
    if (!each.table->is_remote) schemas.insert(each.table->schema);
  }
  return {schemas.begin(), schemas.end()};
}

const sql::Table* look_for_table(const sql::Catalog& catalog, const config::TableName& name) {
  try {
    return &find_table(catalog, name, {});
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace sexton::graph
