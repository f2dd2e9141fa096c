#include "app/holds.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "app/deletions.h"
#include "config/snapshot.h"
#include "erasure/hold_sharing.h"
#include "sync/hold_publisher.h"

namespace sexton::app {
namespace {

Json hold_status_json(const HoldStatus& status) {
  Json object = hold_json(status.hold);
  object["confirmed_by"] = status.reach.confirmed_by;
  object["waiting_for"] = status.reach.waiting_for;
  return object;
}

// A hold that is not published yet has reached none of the subscribers.
std::vector<HoldStatus> with_reach(sql::Transaction& tx, const erasure::Database& database,
                                   const store::SharedHolds& holds) {
  store::Names ids;
  for (const store::SharedHold& hold : holds) {
    if (!hold.hold_id.empty()) ids.push_back(hold.hold_id);
  }
  const store::Audience audience = erasure::read_audience(tx, database);
  auto reach = store::read_hold_reach(tx, database.store, ids, audience);
  const config::Config installed = config::from_snapshot(database.control.graph);
  std::vector<HoldStatus> all;
  for (const store::SharedHold& hold : holds) {
    HoldStatus& status = all.emplace_back(HoldStatus{hold, reach[hold.hold_id]});
    status.reach.confirmed_by.erase(installed.service);
    if (!hold.hold_id.empty() || hold.is_released || !installed.stream) continue;
    for (const std::string& name : audience(hold.entity_type))
      status.reach.waiting_for.insert(name);
  }
  return all;
}

}  // namespace

std::vector<HoldStatus> list_holds(erasure::Database& database) {
  database.expect_installed();
  std::vector<HoldStatus> all;
  database.read([&](sql::Transaction& tx) {
    store::SharedHolds holds = store::unshared_holds(tx, database.store);
    for (std::string last;;) {
      const store::SharedHolds page =
          store::read_shared_holds(tx, database.store, store::SharedHoldSet::standing, last);
      if (page.empty()) break;
      last = page.back().id();
      holds.insert(holds.end(), page.begin(), page.end());
    }
    std::ranges::sort(holds, {}, [](const store::SharedHold& hold) {
      return std::tie(hold.placed_at, hold.entity_type, hold.entity_id);
    });
    all = with_reach(tx, database, holds);
  });
  return all;
}

ChangedHold status_of(erasure::Database& database, const store::SharedHold& hold) {
  ChangedHold changed;
  database.read([&](sql::Transaction& tx) {
    changed.status = with_reach(tx, database, {hold}).front();
    changed.others = std::ranges::count_if(
        erasure::holds_on(tx, database.store, hold.entity_type, hold.row_key),
        [&](const store::SharedHold& each) { return each.id() != hold.id(); });
  });
  return changed;
}

std::optional<std::string> send_holds(erasure::Database& database) {
  if (!config::from_snapshot(database.control.graph).stream) return std::nullopt;
  std::string cause = "the config names no stream";
  try {
    if (database.config.stream) {
      erasure::Run run(database, {}, false);
      sync::SyncLoop sync_loop = open_sync_loop(database);
      sync::publish_holds(run);
      sync_loop.send(run);
      const std::optional<transport::Unavailable>& failure = sync_loop.failure();
      if (!failure) return std::nullopt;
      cause = failure->what();
    }
  } catch (const Error& error) {
    cause = error.what();
  } catch (const cascade::Halted&) {
    cause = "the command was stopped";
  }
  return fmt::format("{}; no other service knows of this yet, and the agent will send it", cause);
}

Json hold_json(const store::SharedHold& hold) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return with_tenant(Json{{"hold_id", or_null(hold.hold_id)},
                          {"entity_type", hold.entity_type},
                          {"entity_id", hold.entity_id},
                          {"reason", hold.reason},
                          {"operator_id", hold.operator_id},
                          {"created_at", time_json(hold.placed_at)},
                          {"origin", or_null(hold.origin)},
                          {"root", or_null(hold.root)}});
}

Json holds_json(const std::vector<HoldStatus>& holds) {
  Json array = Json::array();
  for (const HoldStatus& status : holds) array.push_back(hold_status_json(status));
  return {{"holds", array}};
}

Json changed_hold_json(const ChangedHold& changed) {
  return {
      {"complete", true}, {"hold", hold_status_json(changed.status)}, {"others", changed.others}};
}

Json pause_json(const store::Pause& pause) {
  return {{"paused", pause.at.has_value()},
          {"paused_at", time_json(pause.at)},
          {"paused_by", pause.by},
          {"reason", pause.reason},
          {"version", pause.version()}};
}

Json pause_json(bool paused, bool changed) {
  return {{"complete", true}, {"paused", paused}, {"changed", changed}};
}

}  // namespace sexton::app
