#include "erasure/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/entity_id.h"
#include "cascade/plan/statements.h"
#include "config/sources.h"
#include "erasure/mark_ambiguity.h"
#include "graph/assignments.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "graph/tenants.h"

namespace sexton::erasure {
namespace {

// Marking a row would take it out of the link, and so out of the purge.
void check_conditions(const graph::Graph& graph, const ClaimPoint& point) {
  for (const graph::Link& link : graph.links) {
    const bool acts = link.action != graph::Action::keep && link.action != graph::Action::restrict;
    if (!acts || !graph::overlaps(link.from.relation, point.end().relation)) continue;
    const std::string& name = point.mark->column().name;
    if (std::ranges::count(graph::read_by_when(link), name, &sql::Column::name) == 0) continue;
    throw link.place.error(fmt::format("its `when` reads {}, which Sexton sets as the mark", name),
                           "leave that column out of the condition");
  }
}

// A restore could not bring such an entity back, and other services would not know that it has
// gone.
void check_early_links(const graph::Graph& graph, const std::vector<graph::Entity>& entities) {
  for (const graph::Link& link : graph.links) {
    if (!link.at_request) continue;
    const graph::Relations deleted = graph::deleted_with(graph, {link.from.relation});
    for (const graph::Entity& entity : entities) {
      if (!graph::is_among(deleted, entity.key.relation)) continue;
      throw link.place.error(
          fmt::format("`at: request` would delete rows of entity {} in its grace period",
                      entity.name()),
          "leave `at` out, or do not make that table an entity");
    }
  }
}

void check_mark_capture(const ClaimPoint& point, bool guards) {
  const config::Entity& entity = *point.entity->config;
  if (!entity.captures_mark) return;
  if (!guards) throw entity.place.error("`capture` needs a trigger, and `guards` is false");
  if (point.mark) return;
  throw entity.place.error(
      fmt::format("`capture: mark` needs a `mark` on {}", point.end().table().label),
      "add one under `tables`");
}

bool has_soft_deleting_source(const ClaimPoint& point, const config::Config& config) {
  return point.mark && point.entity->is_owned() &&
         std::ranges::count(config::sources_of(config), point.entity->name(),
                            &config::Source::entity) > 0;
}

bool has_columns(const sql::Table& table, const graph::End& end) {
  return std::ranges::all_of(end.columns,
                             [&](auto* each) { return table.column(each->name) != nullptr; });
}

// Adds a keep rule to `duplicate_ids` for each entity whose key is not unique.
cascade::PlanBuilder plan_erasure(const graph::Graph& graph,
                                  const std::vector<graph::Entity>& entities,
                                  const std::vector<const cascade::KeepRule*>& keep_rules,
                                  std::deque<DuplicateIds>& duplicate_ids,
                                  const sql::Dialect& dialect, const graph::StaleParts& stale) {
  std::vector<cascade::Roots> roots;
  std::vector<const cascade::KeepRule*> all_rules = keep_rules;
  for (const graph::Entity& each : entities) {
    if (!graph::is_unique(each.key)) all_rules.push_back(&duplicate_ids.emplace_back(each.key));
    roots.push_back({each.config->place, each.key.relation, sql::any_of({})});
    roots.back().are_erased = true;
  }
  // A restore must still release the rows that were claimed through a link that is stale now.
  for (const graph::StalePart& part : stale) {
    if (part.from != nullptr && !part.children.empty())
      roots.push_back({{}, {part.from}, sql::any_of({})});
  }
  cascade::PlanBuilder builder(graph, std::move(roots), all_rules, dialect.traits());
  builder.take_only_given_roots();
  builder.lock_roots_first();
  builder.skip_redacted_rows(dialect);
  return builder;
}

}  // namespace

Model::Model(const config::Config& config, const sql::Catalog& catalog, const graph::Graph& graph,
             const std::vector<graph::Entity>& entities,
             const std::vector<const cascade::KeepRule*>& keep_rules, const sql::Dialect& dialect,
             const graph::StaleParts& stale)
    : plan_builder(plan_erasure(graph, entities, keep_rules, duplicate_ids, dialect, stale)) {
  for (const graph::Entity& each : entities)
    add_point(each.key, each.config->place, dialect)->set_entity(each, dialect);
  for (const graph::Link& link : graph.links) {
    if (ClaimPoint* point = add_point(link.to, link.place, dialect)) {
      (link.action == graph::Action::keep ? point->is_kept : point->is_referred) = true;
    }
  }
  for (const config::TableOptions& options : config.tables) {
    if (!options.mark) continue;
    const sql::Table& table = graph::find_table(catalog, options.table, options.place);
    const graph::End key{{&table}, graph::key_of(table, config, catalog)};
    if (key.columns.empty()) {
      throw options.place.error(
          fmt::format("{} has no key, so its marks could not be undone", table.label),
          "give it a primary key or a `key`, or use `live_view` in place of `mark`");
    }
    expect_unambiguous(table, *options.mark, options.place);
    const Mark mark(table, *options.mark, options.place, dialect);
    if (ClaimPoint* point = add_point(key, options.place, dialect)) {
      point->mark = mark;
      check_conditions(graph, *point);
    }
  }
  bindings = targets::bind(config, catalog, dialect);
  for (const targets::Binding& each : bindings) {
    if (ClaimPoint* point = add_point(each.key, each.target->place, dialect))
      point->targets.push_back(&each);
  }
  for (ClaimPoint& point : points) place(point, dialect);
  if (!std::ranges::all_of(entities, &graph::Entity::has_tenant_in_key))
    read_tenants(config, catalog, dialect);
  for (ClaimPoint& point : points) {
    if (point.entity == nullptr) continue;
    check_mark_capture(point, config.guards);
    captures_marks |=
        point.entity->config->captures_mark || has_soft_deleting_source(point, config);
    assess(point);
  }
  check_early_links(graph, entities);
}

// Null if no deletion can reach such rows.
ClaimPoint* Model::add_point(const graph::End& end, const Place& place,
                             const sql::Dialect& dialect) {
  const auto is_reached = [&](const cascade::Node& node) {
    return graph::overlaps(node.relation, end.relation) && has_columns(*node.relation.table, end);
  };
  if (std::ranges::none_of(plan.nodes, is_reached)) return nullptr;
  const std::int64_t id = graph::point_id(end);
  if (const auto found = std::ranges::find(points, id, &ClaimPoint::id); found != points.end())
    return &*found;
  return &points.emplace_back(ClaimPoint{cascade::make_claim_key(end, place, dialect)});
}

void Model::place(ClaimPoint& point, const sql::Dialect& dialect) {
  for (std::size_t index = 0; index < plan.nodes.size(); ++index) {
    const cascade::Node& node = plan.nodes[index];
    if (!graph::overlaps(node.relation, point.end().relation)) continue;
    points_at_nodes.push_back({cascade::read_claim_key(plan_builder, index, point), &point});
    ClaimPointAtNode& placed = points_at_nodes.back();
    placed.to_unredacted = placed.to_none = placed.step;
    placed.to_none.unfinished = sql::any_of({});
    if (node.redaction != nullptr) {
      placed.to_unredacted.unfinished = cascade::statements::unredacted(dialect, *node.redaction);
      if (!graph::sets_any(*node.redaction, point.end().columns) &&
          (point.entity != nullptr || graph::is_unique(point.end())))
        point.redaction = node.redaction;
    }
    // A purge must read these rows, to claim them.
    if (point.is_guarded() || point.is_kept) plan_builder.read_leaves(node.family);
    for (const targets::Binding* binding : point.targets) {
      plan_builder.read_leaves(node.family);
      TargetColumns& columns = target_columns.emplace_back(TargetColumns{binding, index});
      for (const sql::Column* column : binding->columns())
        columns.columns.push_back(plan_builder.read_column(index, *column));
    }
  }
}

void Model::read_tenants(const config::Config& config, const sql::Catalog& catalog,
                         const sql::Dialect& dialect) {
  for (std::size_t index = 0; index < plan.families.size(); ++index) {
    const cascade::Family& family = plan.families[index];
    const sql::Column* column = graph::tenant_column_of(*family.table, config, catalog);
    if (column == nullptr || (!family.deleted && !family.updated)) continue;
    plan_builder.read_tenants(
        index, tenant_texts_.emplace_back(cascade::text_column(column->name, *column, dialect)));
  }
}

std::optional<std::string> Model::tenant_to_check(const store::Tombstone& tombstone) const {
  const ClaimPoint* point = point_of(tombstone.entity_type);
  if (point == nullptr || point->entity->has_tenant_in_key()) return std::nullopt;
  std::string tenant = split_id(tombstone.entity_id).tenant.value_or(tombstone.intent.tenant_id);
  return tenant.empty() ? std::nullopt : std::optional(std::move(tenant));
}

const ClaimPoint* Model::point(std::int64_t id) const {
  const auto found = std::ranges::find(points, id, &ClaimPoint::id);
  return found == points.end() ? nullptr : &*found;
}

const ClaimPoint* Model::point_of(const std::string& entity_type) const {
  const auto found = std::ranges::find_if(points, [&](const ClaimPoint& each) {
    return each.entity != nullptr && each.entity->name() == entity_type;
  });
  return found == points.end() ? nullptr : &*found;
}

cascade::RootKeys Model::root_keys_at(const ClaimPoint& point, StartRows rows) const {
  const ClaimPointAtNode* best = nullptr;
  for (const ClaimPointAtNode& each : points_at_nodes) {
    if (each.point != &point) continue;
    if (best == nullptr || (plan.nodes[each.node].relation == point.end().relation &&
                            plan.nodes[best->node].redaction == nullptr))
      best = &each;
  }
  const cascade::Step* step = rows == StartRows::all    ? &best->step
                              : rows == StartRows::none ? &best->to_none
                                                        : &best->to_unredacted;
  return {.node = best->node, .step = step, .keys = sql::Rows(point.end().columns.size())};
}

// `restrict` cannot block a deletion that is irrevocable. The row of a repeat, or of a captured
// DELETE, has gone unless it is still to be redacted.
std::vector<cascade::RootKeys> Model::root_keys_of(const store::Tombstones& tombstones) const {
  std::map<std::tuple<std::string, bool, StartRows>, std::size_t> places;
  std::vector<cascade::RootKeys> root_keys;
  for (std::uint32_t owner = 0; owner < tombstones.size(); ++owner) {
    const store::Tombstone& tombstone = tombstones[owner];
    const bool is_restricted = !tombstone.is_irrevocable();
    const bool has_gone =
        tombstone.source == store::Source::repeat || tombstone.source == store::Source::capture;
    const StartRows rows = has_gone ? StartRows::unredacted : StartRows::all;
    const auto [entry, is_new] =
        places.try_emplace({tombstone.entity_type, is_restricted, rows}, root_keys.size());
    if (is_new) {
      const ClaimPoint* point = point_of(tombstone.entity_type);
      ensure(point != nullptr, "install keeps the entities of unfinished deletions");
      root_keys.emplace_back(root_keys_at(*point, rows)).absent_is_restricted = is_restricted;
    }
    cascade::RootKeys& some = root_keys[entry->second];
    some.keys.add_fingerprinted(tombstone.key, some.keys.width());
    some.owners.push_back(owner);
    if (auto tenant = tenant_to_check(tombstone)) some.tenants[owner] = *tenant;
  }
  return root_keys;
}

bool Model::reaches(const ClaimPoint& point, bool (*wanted)(const ClaimPoint&)) const {
  for (const std::size_t index : cascade::reach(plan, root_keys_at(point).node)) {
    for (const auto* steps : {&plan.nodes[index].steps, &plan.nodes[index].collects}) {
      for (const cascade::Step& step : *steps) {
        const auto is_there = [&](const ClaimPointAtNode& each) {
          return step.node == each.node && wanted(*each.point);
        };
        if (std::ranges::any_of(points_at_nodes, is_there)) return true;
      }
    }
  }
  return false;
}

void Model::assess(ClaimPoint& point) const {
  point.takes_entities = reaches(point, [](const ClaimPoint& each) {
    return each.entity != nullptr && each.entity->is_owned();
  });
  const std::size_t node = root_keys_at(point).node;
  const auto is_beside = [&](const ClaimPointAtNode& each) {
    return each.node == node && each.point != &point;
  };
  const bool deletes_early = std::ranges::any_of(
      plan.nodes[node].steps, [](const cascade::Step& step) { return step.link->at_request; });
  point.needs_marking = point.mark || deletes_early || !point.targets.empty() ||
                        std::ranges::any_of(points_at_nodes, is_beside) ||
                        reaches(point, [](const ClaimPoint& each) { return each.is_claimed(); });
}

Counts Model::no_counts() const {
  Counts counts;
  for (const cascade::Family& family : plan.families) {
    if (family.table->is_remote) continue;
    if (family.deleted || family.updated) counts[family.table->label];
  }
  return counts;
}

}  // namespace sexton::erasure
