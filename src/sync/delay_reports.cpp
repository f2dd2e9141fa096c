#include "sync/delay_reports.h"

#include <algorithm>

#include "sql/inspector.h"
#include "store/delays.h"
#include "targets/failed_deliveries.h"

namespace sexton::sync {
namespace {

// Services may subscribe to each other, so a cause that is passed on could otherwise grow for ever.
constexpr std::size_t longest_passed_on = 1000;

bool awaits_writers(const store::Tombstone& tombstone) {
  return tombstone.awaited && !tombstone.awaited->empty();
}

// A blocked deletion that can still be refused has its cause in the refusal.
std::string stall_of(const store::Tombstone& tombstone) {
  if (tombstone.status == store::Status::blocked && tombstone.is_irrevocable())
    return "its purge is blocked: " + tombstone.note;
  if (tombstone.status != store::Status::confirmed || tombstone.note.empty()) return {};
  return awaits_writers(tombstone) ? "" : "its purge cannot go on: " + tombstone.note;
}

std::string cause_of_delay(const config::Config& config, const store::Tombstone& tombstone,
                           store::Backlogs backlogs, const store::DelayCauses& reported) {
  if (tombstone.is_undone() || !tombstone.protocol_state.is_open()) return {};
  if (std::string stall = stall_of(tombstone); !stall.empty()) return stall;
  std::erase_if(backlogs, [&](const auto& each) {
    return targets::cause_of(config, each.first, each.second).empty();
  });
  if (!backlogs.empty()) return targets::describe(config, backlogs);
  // The note names sessions of this database, and keeps changing.
  if (awaits_writers(tombstone)) return "its purge waits for open transactions to end";
  for (const std::string& service : tombstone.protocol_state.waiting_for) {
    const auto cause = reported.find(service);
    if (cause != reported.end() && cause->second.size() <= longest_passed_on)
      return "it waits for " + store::describe_awaited({service}, reported);
  }
  return {};
}

}  // namespace

void report_delays(const erasure::Run& run, sql::Transaction& tx, store::Transitions& transitions,
                   const store::Tombstones& tombstones,
                   const std::map<std::int64_t, store::Backlogs>& undelivered) {
  const config::Config& config = run.database.config;
  store::Names event_ids;
  for (const store::Tombstone& each : tombstones) {
    if (each.is_managed()) event_ids.push_back(each.event_id);
  }
  auto reported = store::find_delay_causes(tx, run.store(), event_ids);
  std::int64_t number = 0;
  store::Delays changed;
  store::Names ended;
  for (const store::Tombstone& tombstone : tombstones) {
    if (!tombstone.is_managed()) continue;
    const auto backlogs = undelivered.find(tombstone.id);
    store::DelayCauses& causes = reported[tombstone.event_id];
    const std::string cause = cause_of_delay(
        config, tombstone, backlogs == undelivered.end() ? store::Backlogs() : backlogs->second,
        causes);
    if (cause == causes[config.service]) continue;
    // Reviews take turns under one lock, so their times rise.
    if (number == 0) number = tx.inspector().now().time_since_epoch().count();
    if (cause.empty()) {
      ended.push_back(tombstone.event_id);
    } else {
      changed.push_back({tombstone.event_id, config.service, number, cause});
    }
    transitions.outbox().add(store::delay_event(tombstone, number, cause));
  }
  store::save_later_delays(tx, run.store(), changed);
  store::delete_delays(tx, run.store(), config.service, ended);
}

}  // namespace sexton::sync
