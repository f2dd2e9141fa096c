#include "app/deletions.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <set>
#include <variant>

#include "config/source.h"
#include "config/targets.h"
#include "discovery/entity_tree.h"
#include "erasure/archives/plan.h"
#include "erasure/enqueue_deliveries.h"
#include "erasure/entity_version.h"
#include "erasure/hiding.h"
#include "erasure/hold_sharing.h"
#include "erasure/requests.h"
#include "erasure/restore.h"

namespace sexton::app {
namespace {

constexpr std::size_t longest_audit_text = 2000;

Json outstanding_json(const std::vector<erasure::UnfinishedDeletion>& list) {
  Json array = Json::array();
  for (const auto& each : list) array.push_back(Json{{"entity", each.name}, {"cause", each.cause}});
  return array;
}

// Adds links for all the foreign keys that can block the entity, also those behind today's
// blockers.
Error with_missing_links(const Error& error, const erasure::Run& run, const std::string& entity) {
  if (run.summary.blocked.empty()) return error;
  const std::string links = discovery::undecided_keys_text(
      discovery::EntityTree(run.database.config, run.model().plan.graph->links,
                            erasure::entity_named(run.entities(), entity).key.table()));
  if (links.empty()) return error;
  return {error.kind(), error.what(),
          fmt::format("{}\nno link decides these foreign keys; choose each on_delete, and add them "
                      "under links:\n{}",
                      error.hint(), links)};
}

// The services that refer to an entity of this service in the tree. They may notify further ones.
std::set<std::string> services_reached(const erasure::Run& run, const graph::Relations& tree) {
  std::set<std::string> services;
  if (!run.database.config.stream || !run.database.is_installed()) return services;
  run.database.read([&](sql::Transaction& tx) {
    const store::Audience audience = erasure::read_audience(tx, run.database);
    for (const graph::Entity& entity : run.entities()) {
      if (!entity.is_owned() || !graph::is_among(tree, entity.key.relation)) continue;
      for (const std::string& name : audience(entity.name())) services.insert(name);
    }
  });
  return services;
}

// The targets on the tables that the erasure can change.
Json targets_json(const erasure::Model& model, const graph::Entity& entity) {
  const graph::Relations reached = graph::touched_by(*model.plan.graph, {entity.key.relation});
  Json all = Json::array();
  for (const targets::Binding& binding : model.bindings) {
    if (!graph::is_among(reached, binding.key.relation)) continue;
    all.push_back(
        Json{{"name", binding.target->name},
             {"deletes_files", std::holds_alternative<config::Files>(binding.target->kind)}});
  }
  return all;
}

// The named entities for which an erasure is already under way, or over.
Json already_deleted_json(const erasure::Erasure& planned) {
  Json array = Json::array();
  for (const erasure::NamedEntity& named : planned.named_entities()) {
    const bool is_pending = named.own ? named.own->is_pending() : named.is_requested;
    const bool has_gone = !named.exists && named.is_known();
    if (!is_pending && !has_gone) continue;
    array.push_back(
        with_tenant(Json{{"entity_type", named.entity->name()},
                         {"entity_id", named.id},
                         {"pending", is_pending},
                         {"purge_at", named.own ? time_json(named.own->purge_at) : Json()}}));
  }
  return array;
}

}  // namespace

std::string audit_text(const config::Value& value) {
  if (value.text().size() > longest_audit_text || !config::is_clean_text(value.text()))
    throw value.error("must be UTF-8 text of at most 2,000 bytes, with no control character");
  return value.text();
}

store::Ids parse_ids(const std::string& name, const std::vector<std::string>& texts) {
  store::Ids ids;
  for (const std::string& text : texts) ids.push_back(config::Value(name, text).count());
  return ids;
}

std::unique_ptr<erasure::Erasure> plan_erasure(erasure::Run& run,
                                               const erasure::EraseCommand& order) {
  run.drift().expect_not_stopped(order.entity);
  try {
    return std::make_unique<erasure::Erasure>(run, order);
  } catch (const Error& error) {
    throw PartialFailure(with_missing_links(error, run, order.entity),
                         {{"dry_run", run.summary.dry_run},
                          {"blocked", run.summary.blocked.size()},
                          {"tables", counts_json(run.model().no_counts())}});
  }
}

Json plan_json(const erasure::Run& run, const erasure::Erasure& planned) {
  const graph::Entity& entity = *planned.named_entities().front().entity;
  const erasure::Hiding hiding =
      erasure::hiding_of(run.database.config, run.database.catalog, entity);
  const graph::Graph& graph = *run.model().plan.graph;
  const graph::Relations tree = graph::deleted_with(graph, {entity.key.relation});
  std::vector<std::string> at_request;
  for (const graph::Link& link : graph.links) {
    if (link.at_request && graph::is_among(tree, link.to.relation))
      at_request.push_back(graph::describe(link.from));
  }
  Json plan{{"entities", planned.named_entities().size()},
            {"archives", erasure::describe_on_erase(run.database, run.model(), entity.name())},
            {"hides", !hiding.by.empty()},
            {"hiding", hiding.by.empty() ? hiding.advice : "hidden by " + hiding.by},
            {"at_request", at_request}};
  if (!run.summary.dry_run) return plan;
  plan["grace_seconds"] = seconds_json(entity.config->grace);
  plan["redacted_columns"] = columns_json(entity.config->redact);
  plan["targets"] = targets_json(run.model(), entity);
  plan["services"] = services_reached(run, tree);
  plan["already_deleted"] = already_deleted_json(planned);
  plan["version"] = planned.version();
  return plan;
}

Json columns_json(const std::vector<config::Assignment>& assignments) {
  Json names = Json::array();
  for (const config::Assignment& each : assignments) names.push_back(each.column.text);
  return names;
}

Outcome run_passes(erasure::Run& run, const std::function<void()>& passes) {
  erasure::Report report;
  try {
    report = run.finish(passes);
  } catch (const Error& error) {
    report = run.report();
    if (report.requested + total(report.tables) == 0) throw;
    report.halt = cascade::Halt::failed;
    // A usage error would promise that nothing was changed.
    const ErrorKind kind = error.kind() == ErrorKind::refused ? error.kind() : ErrorKind::failed;
    return {report, Error(kind, error.what(), error.hint())};
  }
  if (report.blocked.empty()) return {report};
  return {report,
          Error(ErrorKind::refused,
                fmt::format("{} is blocked: {}", report.blocked[0].name, report.blocked[0].cause),
                "each purge looks at it again")};
}

Restoration::Restoration(erasure::Database& database, RestoreSelection selection)
    : selection_(std::move(selection)), run_(database) {
  // A deletion that the application asked for has no tombstone until its request is read.
  if (!selection_.request_id) erasure::read_requests(run_);
  // A database that was restored from a backup may not know that the purge has been ordered.
  sync_loop_.emplace(transport::open(database.config), database.env.clock, true);
  run_.finish([&] { sync_loop_->listen(run_); });
  run_.summary = {};
  tombstones_ = selection_.request_id
                    ? erasure::restorable(run_, selection_.request_id->text())
                    : erasure::restorable(run_, selection_.entity, selection_.ids);
}

void Restoration::expect_unchanged(sql::Transaction& tx) const {
  if (!selection_.seen.is_given()) return;
  const std::vector<erasure::NamedEntity> current = erasure::look_up(
      tx, &run_.store(), erasure::entity_named(run_.entities(), selection_.entity), selection_.ids);
  selection_.seen.expect(erasure::entity_version(tx, run_.database, current),
                         erasure::describe_any(current));
}

Outcome Restoration::run(const store::Intent& intent) {
  return run_passes(run_, [&] {
    erasure::restore(run_, store::ids_of(tombstones_), intent,
                     [this](sql::Transaction& tx) { expect_unchanged(tx); });
    sync_loop_->send(run_);
    warn_if_unreachable(run_, *sync_loop_);
    if (config::targets_of(run_.database.config).empty()) return;
    erasure::await_deliveries(run_, tombstones_, run_.run_control().now() + usual_patience);
  });
}

sync::SyncLoop open_sync_loop(const erasure::Database& database) {
  return {transport::open(database.config), database.env.clock, true};
}

void warn_if_unreachable(erasure::Run& run, const sync::SyncLoop& sync_loop) {
  if (!sync_loop.failure()) return;
  run.summary.warnings.push_back(fmt::format(
      "{}; the events for other services are in the outbox, and the agent will send them",
      sync_loop.failure()->what()));
}

Json report_json(const erasure::Report& report) {
  const char* unfinished = report.blocked.empty() ? "waiting" : "blocked";
  return {{"dry_run", report.dry_run},
          {"complete", report.is_complete()},
          {"ending", report.halt || report.is_complete() ? ending_name(report.halt) : unfinished},
          {"blocked", report.blocked.size()},
          {"tables", counts_json(report.tables)},
          {"requested", report.requested},
          {"purged", report.purged},
          {"restored", report.restored},
          {"set_aside", report.set_aside},
          {"blocked_causes", outstanding_json(report.blocked)},
          {"waiting", outstanding_json(report.waiting)},
          {"warnings", report.warnings}};
}

Json deletion_json(const store::Tombstone& tombstone) {
  return with_tenant(Json{{"entity_type", tombstone.entity_type},
                          {"entity_id", tombstone.entity_id},
                          {"delete_event_id", tombstone.event_id},
                          {"request_id", tombstone.request_id},
                          {"source", store::name_of(tombstone.source)},
                          {"status", store::name_of(tombstone.status)},
                          {"operator_id", tombstone.intent.operator_id},
                          {"reason", tombstone.intent.reason},
                          {"causation_id", tombstone.intent.causation_id},
                          {"tenant_id", tombstone.intent.tenant_id},
                          {"deleted_at", time_json(tombstone.deleted_at)},
                          {"purge_at", time_json(tombstone.purge_at)},
                          {"changed_at", time_json(tombstone.changed_at)},
                          {"expire_at", time_json(tombstone.expire_at)},
                          {"origin", tombstone.protocol_state.origin},
                          {"root_event_id", tombstone.root_event_id}});
}

}  // namespace sexton::app
