#include "erasure/erasure_plan.h"

#include <algorithm>

#include "archive/archive.h"
#include "graph/conditions.h"
#include "graph/remote.h"
#include "store/guard_state.h"

namespace sexton::erasure {
namespace {

graph::Graph checked_graph(Database& database) {
  graph::add_remote_tables(database.config, database.catalog);
  graph::Graph graph = graph::build(database.config, database.catalog, database.db->dialect());
  graph::check_conditions(*database.db, database.config, database.catalog);
  return graph;
}

std::vector<graph::Entity> entities_in(const Database& database) {
  std::vector<graph::Entity> entities = graph::entities_of(database.config, database.catalog);
  for (graph::Entity& entity : entities)
    entity.key_changes_unseen |= store::guards_are_off(database.control);
  return entities;
}

Database& prepared_for(ErasurePlan::Purpose purpose, Database& database) {
  if (purpose != ErasurePlan::Purpose::dry_run || database.is_installed())
    database.expect_installed();
  if (purpose == ErasurePlan::Purpose::requests && !database.adopt_installed_config()) {
    throw DriftReport{DriftReport::Kind::config, {"its service or its entities have changed"}}
        .error();
  }
  database.set_aside_stale_parts();
  return database;
}

std::unique_ptr<cascade::Protection> protect(Database& database,
                                             const ResolvedConfig& resolved_config) {
  cascade::Protection::Request request{.purpose = cascade::Protection::Purpose::erasure,
                                       .own = database.own_store(),
                                       .lease = database.env.lease};
  for (const graph::Entity& entity : resolved_config.entities)
    request.roots.push_back(entity.key.relation);
  return std::make_unique<cascade::Protection>(*database.db, database.config, database.catalog,
                                               resolved_config.graph, request);
}

}  // namespace

ResolvedConfig::ResolvedConfig(Database& database, bool is_protected)
    : graph(checked_graph(database)),
      entities(entities_in(database)),
      protection(is_protected ? protect(database, *this) : nullptr),
      model(database.config, database.catalog, graph, entities,
            protection ? protection->keep_rules() : std::vector<const cascade::KeepRule*>(),
            database.db->dialect(), database.stale) {}

ErasurePlan::ErasurePlan(Database& database, Purpose purpose)
    : database_(database),
      purpose_(purpose),
      resolved_config_(prepared_for(purpose, database), true),
      drift_(purpose == Purpose::erasure ? find_drift(database, model())
                                         : find_stale_drift(database, model())) {
  if (drift_.kind == DriftReport::Kind::config) throw drift_.error();
  cascade::PlanBuilder& builder = resolved_config_.model.plan_builder;
  if (purpose != Purpose::requests) {
    is_archived_ = plan_archive(builder) != nullptr;
    builder.rehearse(*database.db, is_dry_run());
  }
  builder.finish();
}

std::vector<std::string> ErasurePlan::schemas() const {
  graph::Relations roots;
  for (const graph::Entity& entity : entities()) roots.push_back(entity.key.relation);
  std::vector<std::string> schemas =
      graph::schemas_of(graph::touched_by(resolved_config_.graph, roots));
  if (std::ranges::count(schemas, database_.store.home()) == 0)
    schemas.push_back(database_.store.home());
  return schemas;
}

bool ErasurePlan::assumptions_hold(sql::Transaction& tx) const {
  const cascade::Protection& protection = *resolved_config_.protection;
  const store::Control& then = database_.control;
  const store::Control now = store::read_usable_control(tx, database_.store);
  return now.installation == then.installation && now.generation == then.generation &&
         now.graph == then.graph && !protection.waits_for_sweep() &&
         store::has_holds(tx, database_.store) == protection.has_holds();
}

std::unique_ptr<cascade::Archiver> ErasurePlan::plan_archive(cascade::PlanBuilder& builder) const {
  return archive::plan_archive(*database_.db, database_.config, database_.catalog, builder,
                               is_dry_run(), archive::Deleter::erasure);
}

// The plan already reads the rows that are archived, so the changes to its copy are not needed.
std::unique_ptr<cascade::Archiver> ErasurePlan::make_archiver() const {
  if (!is_archived_) return nullptr;
  cascade::PlanBuilder copy(model().plan);
  return plan_archive(copy);
}

}  // namespace sexton::erasure
