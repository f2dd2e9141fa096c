#include "erasure/install/drift_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "erasure/erasure_plan.h"
#include "erasure/install/changed_marks.h"
#include "erasure/install/desired_schema.h"
#include "erasure/install/recorded_config.h"

namespace sexton::erasure {
namespace {

using Kind = DriftReport::Kind;

constexpr const char* config_fix = "correct the config, and run `sexton install`";

// Returns the tables where a missing trigger is all that would refuse a late row, or a new row with
// a deleted entity's ID. A foreign key refuses late rows by itself.
graph::Relations unguarded_tables(const Model& model, const Drift& drift) {
  graph::Relations guarded;
  for (const ClaimPoint& point : model.points) {
    if (point.entity != nullptr) guarded.push_back(point.end().relation);
  }
  const graph::Graph& graph = *model.plan.graph;
  for (const graph::Link& link : graph.links) {
    const bool has_key = std::ranges::any_of(graph.constraints, [&](const graph::Constraint& key) {
      return graph::same_columns(key.from, link.from) && graph::same_columns(key.to, link.to);
    });
    if (!has_key && link.action != graph::Action::keep) guarded.push_back(link.from.relation);
  }
  std::erase_if(guarded, [&](sql::Relation relation) {
    return std::ranges::none_of(relation.table->members(), [&](const sql::Table* table) {
      const auto is_here = [&](const auto& trigger) { return trigger.table == table->name; };
      const bool has_older = std::ranges::any_of(
          drift.surplus,
          [&](const sql::InstalledTrigger& each) { return is_here(each) && each.enabled; });
      return !has_older && std::ranges::any_of(drift.missing, [&](const sql::Trigger* each) {
        return is_here(*each);
      });
    });
  });
  return guarded;
}

void stop_unguarded(const Model& model, const Drift& drift, DriftReport& report) {
  for (const sql::Relation table : unguarded_tables(model, drift)) {
    for (const ClaimPoint& point : model.points) {
      if (point.entity == nullptr ||
          !graph::is_among(graph::touched_by(*model.plan.graph, {point.end().relation}), table)) {
        continue;
      }
      report.stopped.try_emplace(
          point.entity->name(),
          fmt::format("the triggers on {} are missing or disabled: run `sexton install`",
                      table.table->label));
    }
  }
}

// A guard passes over such a mark, so no soft delete is captured or seen to be undone.
void stop_unfit_marks(Database& database, const Model& model, DriftReport& report) {
  for (const ClaimPoint& marked : model.points) {
    const auto error =
        marked.mark ? find_unfit_value(database, marked, *marked.mark) : std::nullopt;
    if (!error) continue;
    const std::string line = fmt::format("the mark of {} does not fit its column: {}",
                                         marked.end().table().label, *error);
    report.kind = Kind::stale;
    report.lines.push_back(line);
    for (const ClaimPoint& point : model.points) {
      if (point.entity != nullptr &&
          graph::is_among(graph::deleted_with(*model.plan.graph, {point.end().relation}),
                          marked.end().relation))
        report.stopped.try_emplace(point.entity->name(), fmt::format("{}: {}", line, config_fix));
    }
  }
}

}  // namespace

Error DriftReport::error() const {
  return {ErrorKind::usage,
          fmt::format("{} drifted from what is installed: {}",
                      kind == Kind::config ? "the config has" : "the schema has",
                      fmt::join(lines, "; ")),
          kind == Kind::stale ? config_fix : "run `sexton install`"};
}

std::string DriftReport::text() const {
  const Error whole = error();
  std::vector<std::string> names;
  for (const auto& [entity, cause] : stopped) names.push_back(entity);
  return fmt::format(
      "{}; {}{}", whole.what(),
      names.empty() ? "" : fmt::format("no {} is purged until you ", fmt::join(names, " or ")),
      whole.hint());
}

void DriftReport::expect_not_stopped(const std::string& entity_type) const {
  const auto found = stopped.find(entity_type);
  if (found == stopped.end()) return;
  throw Error(ErrorKind::usage,
              fmt::format("drift stops the erasure of entity {}: {}", entity_type, found->second));
}

DriftReport find_stale_drift(const Database& database, const Model& model) {
  DriftReport report{.kind = database.stale.empty() ? Kind::none : Kind::stale};
  for (const graph::StalePart& part : database.stale) report.lines.emplace_back(part.error.what());
  for (const ClaimPoint& point : model.points) {
    if (point.entity == nullptr) continue;
    if (const graph::StalePart* part =
            graph::stale_part_in(database.stale, *model.plan.graph, {point.end().relation})) {
      report.stopped[point.entity->name()] = fmt::format("{}: {}", part->error.what(), config_fix);
    }
  }
  return report;
}

DriftReport find_drift(Database& database, const Model& model) {
  DriftReport report = find_stale_drift(database, model);
  if (database.has_installed_config()) stop_unfit_marks(database, model, report);
  const std::vector<std::string> archives = missed_archives(database);
  std::optional<DesiredSchema> desired_schema;
  try {
    desired_schema.emplace(database, model);
  } catch (const Error& error) {
    if (!database.has_installed_config()) throw;
    // A new foreign key can hide rows from a captured DELETE.
    report.kind = Kind::stale;
    report.lines.emplace_back(error.what());
    for (const config::Entity& entity : database.config.entities) {
      if (entity.capture)
        report.stopped.try_emplace(entity.name, fmt::format("{}: {}", error.what(), config_fix));
    }
    return report;
  }
  const Drift drift(database, *desired_schema);
  if (report.kind == Kind::none && !drift.lines.empty()) {
    report.kind = database.has_installed_config() ? Kind::schema : Kind::config;
    report.lines = drift.lines;
  }
  if (!archives.empty()) report.kind = Kind::config;
  std::ranges::copy(archives, std::back_inserter(report.lines));
  if (report.kind != Kind::config) stop_unguarded(model, drift, report);
  return report;
}

DriftReport find_drift(Database& database) {
  try {
    database.set_aside_stale_parts();
    const ResolvedConfig resolved_config(database, false);
    return find_drift(database, resolved_config.model);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage) throw;
    return {.kind = Kind::stale, .lines = {error.what()}};
  }
}

}  // namespace sexton::erasure
