#include "erasure/send_deliveries.h"

#include <algorithm>
#include <set>
#include <utility>

#include "targets/failed_deliveries.h"

namespace sexton::erasure {
namespace {

using Mode = targets::Dispatcher::Mode;
using Waiting = targets::Dispatcher::Waiting;
using BacklogsByDeletion = std::map<std::int64_t, store::Backlogs>;

constexpr Duration poll_interval = std::chrono::milliseconds(100);

BacklogsByDeletion backlogs_of(Run& run, const store::Tombstones& tombstones) {
  BacklogsByDeletion backlogged;
  run.database.read([&](sql::Transaction& tx) {
    backlogged = store::read_backlogs(tx, run.store(), tombstones);
  });
  return backlogged;
}

store::Names targets_in(const BacklogsByDeletion& backlogged) {
  std::set<std::string> names;
  for (const auto& [deletion, backlogs] : backlogged) {
    for (const auto& [target, backlog] : backlogs) names.insert(target);
  }
  return {names.begin(), names.end()};
}

std::size_t count_failing(const config::Config& config, const store::Backlogs& backlogs) {
  return std::ranges::count_if(backlogs, [&](const auto& each) {
    return !targets::cause_of(config, each.first, each.second).empty();
  });
}

// Returns what the deletions still wait for.
BacklogsByDeletion send_and_wait(Run& run, const store::Tombstones& tombstones, Duration deadline) {
  const config::Config& config = run.database.config;
  targets::Dispatcher& dispatcher = run.dispatcher();
  cascade::RunControl& run_control = run.run_control();
  const auto has_only_failed = [&](const auto& deletion) {
    return count_failing(config, deletion.second) == deletion.second.size();
  };
  BacklogsByDeletion backlogged = backlogs_of(run, tombstones);
  while (!backlogged.empty() && !run_control.halted()) {
    const store::Names needed = targets_in(backlogged);
    const bool has_more = dispatcher.deliver_some(needed);
    if (dispatcher.mode == Mode::delegated) break;
    backlogged = backlogs_of(run, tombstones);
    if (backlogged.empty() || has_more) continue;
    const bool is_in_vain =
        run_control.now() >= deadline || std::ranges::all_of(backlogged, has_only_failed);
    const bool is_sending = dispatcher.is_sending(needed);
    if (is_in_vain && !is_sending && dispatcher.mode != Mode::persistent) break;
    if (dispatcher.waiting != Waiting::allowed) {
      dispatcher.waiting = Waiting::put_off;
      break;
    }
    if (is_sending) {
      dispatcher.await_batch();
    } else {
      run_control.wait(poll_interval,
                       "waiting for " + targets::describe(config, backlogged.begin()->second));
    }
  }
  return backlogged;
}

}  // namespace

void start_deliveries(Run& run, const store::Tombstones& tombstones) {
  const store::Names needed = targets_in(backlogs_of(run, tombstones));
  if (!needed.empty()) run.dispatcher().deliver_some(needed);
}

store::Ids await_deliveries(Run& run, const store::Tombstones& tombstones, Duration deadline) {
  if (tombstones.empty()) return {};
  const config::Config& config = run.database.config;
  const BacklogsByDeletion backlogged = send_and_wait(run, tombstones, deadline);
  for (const store::Tombstone& tombstone : tombstones) {
    const auto found = backlogged.find(tombstone.id);
    if (found == backlogged.end()) continue;
    // In a running agent, a delivery that has not failed is only waiting for its thread.
    if (run.dispatcher().mode == Mode::delegated && count_failing(config, found->second) == 0)
      continue;
    run.summary.waiting.push_back({tombstone.name(), targets::describe(config, found->second)});
  }
  if (const auto why = run.run_control().halted()) throw cascade::Halted(*why);
  store::Ids ids;
  for (const auto& [id, backlogs] : backlogged) ids.push_back(id);
  return ids;
}

void deliver(Run& run) {
  const config::Config& config = run.database.config;
  if (config::targets_of(config).empty()) return;
  targets::Dispatcher& dispatcher = run.dispatcher();
  if (dispatcher.waiting == Waiting::allowed) {
    dispatcher.deliver();
  } else {
    while (dispatcher.deliver_some()) {
    }
    if (dispatcher.is_sending()) dispatcher.waiting = Waiting::put_off;
  }
  if (dispatcher.mode == Mode::delegated) return;
  store::Backlogs failing;
  run.database.read([&](auto& tx) { failing = store::read_backlog(tx, run.store()); });
  std::erase_if(failing, [&](const auto& each) {
    return targets::cause_of(config, each.first, each.second).empty();
  });
  const std::string name = "the queue of deliveries";
  std::erase_if(run.summary.waiting,
                [&](const UnfinishedDeletion& each) { return each.name == name; });
  if (!failing.empty()) run.summary.waiting.push_back({name, targets::describe(config, failing)});
}

void wait_for_targets_last(Run& run, const std::function<void()>& steps) {
  run.dispatcher().waiting = Waiting::forbidden;
  steps();
  if (std::exchange(run.dispatcher().waiting, Waiting::allowed) != Waiting::put_off) return;
  run.dispatcher().deliver();
  run.summary.blocked.clear();
  run.summary.waiting.clear();
  steps();
}

}  // namespace sexton::erasure
