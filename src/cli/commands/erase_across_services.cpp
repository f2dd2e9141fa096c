#include "cli/commands/erase_across_services.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "app/deletions.h"
#include "cli/render/erasure_view.h"
#include "sync/progress.h"

namespace sexton::cli {
namespace {

constexpr Duration stream_poll_interval = std::chrono::milliseconds(100);

// A round also finds work that has become due, or that another run on this database has left.
constexpr Duration round_interval = std::chrono::seconds(1);

using Replies = std::map<std::string, store::Reply>;

void show_changes(cascade::RunControl& run_control, const sync::Progress& before,
                  const sync::Progress& now) {
  for (const auto& [name, reply] : now.services) {
    if (before.services.contains(name) && before.services.at(name) == reply) continue;
    run_control.notice(fmt::format("{}: {}", name, sync::name_of(reply)));
  }
  for (const auto& [name, cause] : now.delays) {
    if (before.delays.contains(name) && before.delays.at(name) == cause) continue;
    run_control.notice(fmt::format("{} is held up: {}", name, cause));
  }
}

// Waits until the stream has new events or the next round is due. This does not query the database.
void wait_for_events(erasure::Run& run, sync::SyncLoop& sync_loop) {
  cascade::RunControl& run_control = run.run_control();
  for (const Duration end = run_control.now() + round_interval; run_control.now() < end;) {
    run_control.wait(stream_poll_interval, sync_loop.failure() ? sync_loop.failure()->what() : "");
    const bool is_idle = run.caught_up_at && run.summary.waiting.empty();
    if (run_control.halted() || !is_idle || sync_loop.has_news(*run.caught_up_at)) return;
  }
}

void report_replies(Context& context, const Replies& replies) {
  Json services = Json::object();
  std::vector<std::vector<std::string>> rows{{"service", "progress"}};
  for (const auto& [name, reply] : replies) {
    services[name] = sync::name_of(reply);
    rows.push_back({name, sync::name_of(reply)});
  }
  context.report(Json{{"services", services}});
  if (replies.empty()) return;
  context.report(tabulate(rows, "ll"));
  context.report(Page{{}});
}

}  // namespace

void sync_erasure(Context& context, erasure::Run& run, sync::SyncLoop& sync_loop,
                  erasure::Erasure& erasure, bool purge, bool wait) {
  if (!run.database.config.stream) return;
  if (!purge && !wait) {
    sync_loop.send(run);
    return app::warn_if_unreachable(run, sync_loop);
  }
  cascade::RunControl& run_control = run.run_control();
  const std::int64_t requested = run.summary.requested;
  sync::Progress progress;
  while (true) {
    const auto go_on = [&](bool /*retry*/) {
      run.summary.blocked.clear();
      run.summary.waiting.clear();
      erasure.send_to_targets();
      erasure.continue_purge();
    };
    sync_loop.round(run, false, go_on);
    // Deletions that the round received from other services do not count as this command's.
    run.summary.requested = requested;
    const sync::Progress before =
        std::exchange(progress, sync::progress_of(run, erasure.deletions()));
    if (wait) show_changes(run_control, before, progress);
    if (!wait || progress.is_settled(purge) || !run.summary.blocked.empty()) break;
    wait_for_events(run, sync_loop);
    run.summary.halt = run_control.halted();
    if (run.summary.halt) break;
  }
  app::warn_if_unreachable(run, sync_loop);
  sync::note_outstanding(run, progress.tombstones, true);
  report_replies(context, progress.services);
}

}  // namespace sexton::cli
