#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "app/deletions.h"
#include "app/holds.h"
#include "app/retention_runs.h"
#include "erasure/install/drift_report.h"
#include "erasure/named_entities.h"
#include "http/route.h"
#include "metrics/timeline.h"
#include "sql/inspector.h"
#include "store/deletion_queries.h"
#include "store/guard_state.h"
#include "store/listings.h"
#include "store/metric_samples.h"

namespace sexton::http {
namespace {

constexpr std::int64_t deletions_listed = 50;

Json latest_first(const store::Tombstones& tombstones) {
  Json array = Json::array();
  for (const auto& tombstone : std::views::reverse(tombstones))
    array.push_back(app::deletion_json(tombstone));
  return array;
}

void show_caller(Call& call) {
  Json entities = Json::array();
  for (const config::Entity& entity : call.config.entities) {
    entities.push_back(Json{{"name", entity.name},
                            {"owned", entity.is_owned()},
                            {"has_tenant", entity.tenant.has_value()},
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
    return tombstone.status == store::Status::purged ? !named.has_new_row()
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

// One more than a page is read, to learn whether the list goes on in that direction.
void list_deletions(Call& call) {
  const store::PageRange range = call.input.range(deletions_listed + 1);
  const store::Era era =
      call.input.is("era", "history", "current") ? store::Era::history : store::Era::current;
  call.pool.read([&](const Pool::Transaction& pooled) {
    store::Tombstones page =
        store::list_deletions(pooled.tx, pooled.store, era, call.input.filter("status"), range);
    const bool has_more = std::ssize(page) > deletions_listed;
    if (has_more) page.erase(range.after ? page.end() - 1 : page.begin());
    const bool has_earlier = !page.empty() && (range.after || has_more);
    const bool has_later = !page.empty() && (range.after ? has_more : range.before.has_value());
    call.result = {{"deletions", latest_first(page)},
                   {"next", has_earlier ? Json(page.front().id) : Json()},
                   {"previous", has_later ? Json(page.back().id) : Json()}};
  });
}

void show_pause(Call& call) {
  call.pool.read([&](const Pool::Transaction& pooled) {
    call.result = app::pause_json(store::read_pause(pooled.tx, pooled.store));
  });
}

void show_drift(Call& call) {
  erasure::Database database = call.open_for_reading();
  database.expect_installed();
  const erasure::DriftReport drift = erasure::find_drift(database);
  const bool has_drifted = drift.kind != erasure::DriftReport::Kind::none;
  call.result = {{"differences", drift.lines},
                 {"stopped", drift.stopped},
                 {"guards_off", store::guards_are_off(database.control)},
                 {"mends_itself", drift.kind == erasure::DriftReport::Kind::schema},
                 {"advice", has_drifted ? drift.error().hint() : ""}};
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

void list_runs(Call& call) {
  erasure::Database database = call.open_for_reading();
  call.result = app::policies_json(database);
}

void show_timeline(Call& call) {
  erasure::Database database = call.open_for_reading();
  erasure::EntityStatus entity_status =
      erasure::status_of(database, call.input.text("entity"), call.input.qualified_id());
  store::Tombstones deletions;
  database.read([&](sql::Transaction& tx) {
    deletions = store::find_by_entities(tx, database.store, entity_status.entity_type,
                                        {entity_status.entity_id});
  });
  if (call.input.has("event")) {
    const auto chosen =
        std::ranges::find(deletions, call.input.text("event"), &store::Tombstone::event_id);
    if (chosen == deletions.end())
      throw Error(ErrorKind::usage, "that event is not a deletion of this entity");
    entity_status.deletion = *chosen;
  }
  Json steps = Json::array();
  for (const metrics::TimelineEntry& step : metrics::timeline_of(database, entity_status)) {
    steps.push_back(Json{{"at", app::time_json(step.at)},
                         {"service", step.service},
                         {"step", step.what},
                         {"detail", step.detail}});
  }
  call.result = {{"steps", steps}, {"deletions", latest_first(deletions)}};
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
          {"GET",
           "/v1/deletions",
           Access::read,
           {"before", "after", "era", "status", "entity", "tenant", "id", "search"},
           list_deletions},
          {"GET",
           "/v1/entity/timeline",
           Access::read,
           {"entity", "tenant", "id", "event"},
           show_timeline},
          {"GET", "/v1/pause", Access::read, {}, show_pause},
          {"GET", "/v1/drift", Access::read, {}, show_drift},
          {"GET", "/v1/history", Access::read, {"hours"}, show_history},
          {"GET", "/v1/retention", Access::read, {}, list_runs}};
}

}  // namespace sexton::http
