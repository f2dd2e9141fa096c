#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/deletions.h"
#include "erasure/named_entities.h"
#include "http/route.h"
#include "metrics/timeline.h"
#include "sql/inspector.h"
#include "store/listings.h"
#include "store/metric_samples.h"
#include "store/policy_runs.h"

namespace sexton::http {
namespace {

constexpr std::int64_t deletions_listed = 50;

void show_caller(Call& call) {
  Json entities = Json::array();
  for (const config::Entity& entity : call.config.entities) {
    entities.push_back(Json{{"name", entity.name},
                            {"owned", entity.is_owned()},
                            {"grace_seconds", app::seconds_json(entity.grace)}});
  }
  call.result = {{"operator", call.token.name},
                 {"access", call.token.can_write ? "write" : "read"},
                 {"service", call.config.service},
                 {"entities", entities}};
}

// A row that exists although its ID was purged is a new row, and is not deleted.
bool is_deleted(const erasure::NamedEntity& named) {
  const auto counts = [&](const store::Tombstone& tombstone) {
    return tombstone.status == store::Status::purged ? !named.exists
                                                     : tombstone.status != store::Status::restored;
  };
  return named.is_requested || (named.own && counts(*named.own)) ||
         std::ranges::any_of(named.causes, counts) || (named.past && counts(*named.past));
}

// The IDs are returned as the caller spelt them, so that the caller can find them again.
void find_deleted(Call& call) {
  const std::vector<std::string>& ids = call.input.list("ids");
  call.pool.read([&](const Pool::Transaction& pooled) {
    const graph::Entity& entity = erasure::entity_named(pooled.entities, call.input.text("entity"));
    const std::vector<erasure::NamedEntity> named_entities =
        erasure::look_up(pooled.tx, &pooled.store, entity, call.input.qualified_ids());
    std::vector<std::string> deleted;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      named_entities[i].expect_tenant();
      if (is_deleted(named_entities[i])) deleted.push_back(ids[i]);
    }
    call.result = {{"deleted", deleted}};
  });
}

void list_deletions(Call& call) {
  const auto before = call.input.number("before", 1);
  call.pool.read([&](const Pool::Transaction& pooled) {
    store::Ids ids = store::latest_deletions(pooled.tx, pooled.store, before, deletions_listed + 1);
    const bool has_more = std::ssize(ids) > deletions_listed;
    if (has_more) ids.pop_back();
    Json array = Json::array();
    for (const auto& tombstone :
         store::read_tombstones(pooled.tx, pooled.store, ids, sql::Lock::none))
      array.insert(array.begin(), app::deletion_json(tombstone));
    call.result = {{"deletions", array}, {"next", has_more ? Json(ids.back()) : Json()}};
  });
}

void show_history(Call& call) {
  const std::chrono::hours span(
      call.input.number("hours", 1, store::samples_kept / std::chrono::hours(1)).value_or(24));
  call.pool.read([&](const Pool::Transaction& pooled) {
    const Instant now = pooled.tx.inspector().now();
    Json all = Json::object();
    for (const auto& [name, series] : store::read_samples(pooled.tx, pooled.store, now - span)) {
      Json points = Json::array();
      for (const auto& [time, value] : series)
        points.emplace_back(Json::array({metrics::seconds_between({}, time), value}));
      all[name] = std::move(points);
    }
    call.result = {{"now", app::time_json(now)},
                   {"step_seconds", app::seconds_json(store::between_samples)},
                   {"series", all}};
  });
}

Json run_json(const store::PolicyRun& run) {
  return Json{{"began_at", app::time_json(run.began_at)},
              {"seconds", app::seconds_json(run.took)},
              {"complete", run.is_complete},
              {"blocked", run.blocked},
              {"tables", app::counts_json(run.tables)}};
}

void list_runs(Call& call) {
  call.pool.read([&](const Pool::Transaction& pooled) {
    Json policies = Json::array();
    for (const config::Policy& policy : call.config.retention) {
      Json runs = Json::array();
      for (const auto& run : store::read_runs(pooled.tx, pooled.store, policy.name))
        runs.push_back(run_json(run));
      policies.push_back(
          Json{{"name", policy.name},
               {"table", policy.table.table.text},
               {"older_than_seconds", app::seconds_json(policy.older_than)},
               {"before", app::time_json(policy.before)},
               {"keep_newest", policy.keep_newest ? Json(*policy.keep_newest) : Json()},
               {"where", policy.where ? Json(*policy.where) : Json()},
               {"every_seconds", app::seconds_json(policy.every)},
               {"runs", runs}});
    }
    call.result = {{"policies", policies}};
  });
}

void show_timeline(Call& call) {
  erasure::Database database = call.open_for_reading();
  const erasure::EntityStatus entity_status =
      erasure::status_of(database, call.input.text("entity"), call.input.qualified_id());
  Json steps = Json::array();
  for (const metrics::TimelineEntry& step : metrics::timeline_of(database, entity_status)) {
    steps.push_back(Json{{"at", app::time_json(step.at)},
                         {"service", step.service},
                         {"step", step.what},
                         {"detail", step.detail}});
  }
  call.result = {{"steps", steps}};
}

// A monitor learns more from "the database is down" than from a failed scrape.
void show_metrics(Call& call) {
  std::optional<metrics::Snapshot> reading;
  try {
    erasure::Database database = call.open_for_reading();
    reading = metrics::read(database);
  } catch (const Error& error) {
    call.log.notice(std::string("the signals cannot be read: ") + error.what());
  }
  call.response = {.body = metrics::metrics_text(call.config.service, reading, call.counts()),
                   .type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace

Routes query_routes() {
  return {{"GET", "/metrics", Access::read, {}, show_metrics},
          {"GET", "/v1/caller", Access::read, {}, show_caller},
          {"POST", "/v1/deleted", Access::read, {"entity", "tenant", "ids"}, find_deleted},
          {"GET", "/v1/deletions", Access::read, {"before"}, list_deletions},
          {"GET", "/v1/entity/timeline", Access::read, {"entity", "tenant", "id"}, show_timeline},
          {"GET", "/v1/history", Access::read, {"hours"}, show_history},
          {"GET", "/v1/retention", Access::read, {}, list_runs}};
}

}  // namespace sexton::http
