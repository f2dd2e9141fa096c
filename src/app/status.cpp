#include "app/status.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/deletions.h"
#include "app/holds.h"
#include "app/wording.h"

namespace sexton::app {
namespace {

Json wait_json(const std::optional<erasure::Wait>& wait) {
  return wait ? Json(Json{{"for", wait->what}, {"since", time_json(wait->since)}}) : Json();
}

Json overview_json(const erasure::Overview& view) {
  Json deletions = Json::object();
  for (const auto& [status, count] : view.deletions) deletions[status] = count;
  Json unfinished = Json::array();
  for (const auto& [tombstone, wait] : view.unfinished) {
    unfinished.push_back(
        Json{{"deletion", deletion_json(tombstone)}, {"waiting", wait_json(wait)}});
  }
  Json rejected = Json::array();
  for (const store::RejectedRequest& bad : view.bad_requests) {
    rejected.push_back(Json{{"id", bad.id},
                            {"entity_type", bad.entity_type},
                            {"entity_id", bad.entity_id},
                            {"error", bad.error}});
  }
  return {{"version", view.control.version},
          {"paused", view.control.paused_at.has_value()},
          {"paused_at", time_json(view.control.paused_at)},
          {"agent", view.agent ? Json(*view.agent) : Json()},
          {"deletions", deletions},
          {"requests", Json{{"new", view.new_requests}, {"rejected", view.rejected_requests}}},
          {"holds", view.holds},
          {"unfinished", unfinished},
          {"rejected", rejected},
          {"alerts", view.alerts}};
}

Json number_json(std::optional<std::int64_t> number) {
  return number ? Json(*number) : Json();
}

// The signals that are skipped here already have more detailed alerts of their own.
void add_alerts(const metrics::Signals& all, std::vector<std::string>& alerts) {
  for (const metrics::Signal& signal : all) {
    const auto is = [&](const metrics::Kind& kind) { return signal.kind.name == kind.name; };
    if (!signal.is_alert() || is(metrics::overdue) || is(metrics::stream_delay) ||
        is(metrics::dead_letters) || is(metrics::name_conflict)) {
      continue;
    }
    if (is(metrics::drift)) {
      alerts.push_back(signal.note);
      continue;
    }
    alerts.push_back(fmt::format("{}: {}, above the limit of {}", signal.title(),
                                 amount_text(signal, *signal.value),
                                 amount_text(signal, *signal.limit)));
  }
}

Json signals_json(const metrics::Signals& all) {
  Json array = Json::array();
  for (const metrics::Signal& signal : all) {
    array.push_back(Json{{"name", std::string(signal.kind.name)},
                         {"policy", signal.policy.empty() ? Json() : Json(signal.policy)},
                         {"title", std::string(signal.kind.title)},
                         {"value", number_json(signal.value)},
                         {"limit", number_json(signal.limit)},
                         {"alert", signal.is_alert()},
                         {"note", signal.note}});
  }
  return array;
}

Json sources_json(const sync::StreamStatus& status) {
  Json all = Json::object();
  for (const auto& [topic, source] : status.sources) {
    Json outcomes = Json::object();
    std::int64_t ignored = 0;
    for (const auto& [outcome, count] : source.messages) {
      outcomes[std::string(name_of(outcome))] = count;
      if (is_ignored(outcome)) ignored += count;
    }
    all[topic] = Json{{"unread", source.unread},
                      {"alert", source.alert.empty() ? Json() : Json(source.alert)},
                      {"ignored", ignored},
                      {"outcomes", outcomes}};
  }
  return all;
}

Json stream_json(const sync::StreamStatus& status) {
  Json services = Json::object();
  for (const auto& [name, peer] : status.peers) {
    services[name] = Json{{"entity_types", peer.entity_types},
                          {"announced_at", time_json(peer.announced_at)},
                          {"unanswered", peer.unanswered},
                          {"since", time_json(peer.since)}};
  }
  return {{"services", services},
          {"sources", sources_json(status)},
          {"unsent", status.unsent},
          {"dead_letters", status.dead_letters}};
}

}  // namespace

metrics::Snapshot read_status(erasure::Database& database) {
  metrics::Snapshot reading = metrics::read(database);
  auto& [now, overview, stream, deliveries, signals] = reading;
  overview.alerts.insert(overview.alerts.end(), stream.alerts.begin(), stream.alerts.end());
  add_alerts(signals, overview.alerts);
  return reading;
}

Json status_json(const metrics::Snapshot& reading) {
  const auto& [now, overview, stream, deliveries, signals] = reading;
  Json members = overview_json(overview);
  members.update(stream_json(stream));
  members["signals"] = signals_json(signals);
  return members;
}

Json entity_json(const erasure::EntityStatus& entity_status) {
  const std::optional<store::Tombstone>& tombstone = entity_status.deletion;
  Json holds = Json::array();
  for (const store::SharedHold& hold : entity_status.holds) holds.push_back(hold_json(hold));
  Json causes = Json::array();
  for (const store::Tombstone& cause : entity_status.causes) causes.push_back(deletion_json(cause));
  return with_tenant(
      Json{{"entity_type", entity_status.entity_type},
           {"entity_id", entity_status.entity_id},
           {"state", entity_status.state},
           {"has_row", entity_status.has_row},
           {"held", !holds.empty()},
           {"holds", holds},
           {"hidden", entity_status.is_hidden ? Json(*entity_status.is_hidden) : Json()},
           {"hiding", entity_status.hiding},
           {"waiting_for", tombstone ? tombstone->protocol_state.waiting_for : store::Names()},
           {"waiting", wait_json(entity_status.wait)},
           {"deletion", tombstone ? deletion_json(*tombstone) : Json()},
           {"goes_with", causes},
           {"version", entity_status.version},
           {"holds_version", erasure::holds_version(entity_status.version, entity_status.holds)}});
}

std::string amount_text(const metrics::Signal& signal, std::int64_t amount) {
  if (!signal.kind.is_duration()) return with_commas(amount);
  const std::chrono::seconds duration(amount);
  if (duration >= std::chrono::days(2))
    return format_duration(std::chrono::floor<std::chrono::days>(duration));
  return amount < 60 ? fmt::format("{}s", amount) : rounded(duration);
}

}  // namespace sexton::app
