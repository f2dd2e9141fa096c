#include <nlohmann/json.hpp>

#include "cli/render/counts_view.h"
#include "cli/render/retention_view.h"

namespace sexton::cli {
namespace {

template <typename Item>
Json array_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();

  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json gain_json(const retention::Gain& gain) {
  return Json{{"change", gain.change}, {"seconds", in_seconds(gain.time)}};
}

Json rewrite_json(const retention::Forecast::Rewrite& rewrite) {
  return Json{{"lock_seconds", in_seconds(rewrite.lock)},
              {"disk_bytes", rewrite.disk},
              {"temporary_bytes", rewrite.temporary}};
}

Json forecast_json(const retention::Forecast& forecast) {
  const auto& space = forecast.space;
  return Json{{"seconds", in_seconds(forecast.time)},
              {"wal_bytes", space ? Json(space->logged) : Json()},
              {"freed_bytes", space ? Json(space->freed) : Json()},
              {"returned_bytes", space ? Json(space->returned) : Json()},
              {"partitions", forecast.partitions},
              {"drops", forecast.drops},
              {"rewrite", forecast.rewrite ? rewrite_json(*forecast.rewrite) : Json()},
              {"gains", array_of(forecast.gains, gain_json)}};
}

Json policy_json(const retention::PolicyOutline& policy) {
  return Json{{"name", policy.name},
              {"table", policy.table},
              {"cutoff", policy.cutoff ? Json(format_instant(*policy.cutoff)) : Json()},
              {"rule", policy.rule},
              {"plan", policy.plan},
              {"reason", policy.reason},
              {"estimated_roots", policy.estimated_roots},
              {"forecast", policy.forecast ? forecast_json(*policy.forecast) : Json()},
              {"effects", policy.effects},
              {"statements", policy.statements}};
}

Json index_json(const retention::MissingIndex& index) {
  return Json{{"reason", index.reason}, {"statement", index.statement}};
}

Json blocked_json(const retention::Blocked& blocked) {
  return Json{{"table", blocked.table},
              {"cause", blocked.cause},
              {"roots", blocked.roots},
              {"examples", blocked.examples}};
}

Json kept_json(const retention::Kept& kept) {
  return Json{{"policy", kept.policy},
              {"table", kept.table},
              {"kept_by", kept.kept_by},
              {"rows", kept.rows},
              {"may_be_more", kept.may_be_more}};
}

Json duration_json(const Duration& duration) {
  return in_seconds(duration);
}

}  // namespace

Json to_json(const retention::Outline& outline, const retention::Report& report) {
  std::vector<std::string> warnings = outline.warnings;
  warnings.insert(warnings.end(), report.warnings.begin(), report.warnings.end());
  return {{"dry_run", report.dry_run},
          {"estimated", report.estimated},
          {"complete", !report.halt},
          {"ending", app::ending_name(report.halt)},
          {"blocked", report.blocked_roots()},
          {"tables", app::counts_json(report.tables)},
          {"blocked_causes", array_of(report.blocked, blocked_json)},
          {"kept", array_of(report.kept, kept_json)},
          {"policies", array_of(outline.policies, policy_json)},
          {"missing_indexes", array_of(outline.missing_indexes, index_json)},
          {"warnings", warnings},
          {"vacuum", report.vacuum},
          {"partitions", report.partitions.lines},
          {"rewrites", report.rewrites.lines},
          {"returned_bytes", report.partitions.returned_bytes + report.rewrites.returned_bytes},
          {"batches", report.batches},
          {"delete_seconds", in_seconds(report.delete_time)},
          {"vacuum_seconds", in_seconds(report.vacuum_time)},
          {"batch_seconds", array_of(report.batch_times, duration_json)}};
}

}  // namespace sexton::cli
