#include <algorithm>
#include <set>

#include "cli/render/counts_view.h"
#include "cli/render/erasure_view.h"
#include "cli/render/stream_view.h"
#include "erasure/archives/plan.h"
#include "erasure/operations.h"
#include "erasure/send_deliveries.h"
#include "erasure/tombstone_expiry.h"
#include "sync/expiry.h"

namespace sexton::cli {
namespace {

constexpr const char* purge_footer =
    R"(It also reads sexton_request and marks, so from cron it does all the erasure that the agent would.

Examples:
  sexton purge --dry-run
  sexton purge --yes --quiet --max-time 30m)";

std::vector<std::string> archive_effects(const erasure::Run& run) {
  std::set<std::string> lines;
  for (const graph::Entity& entity : run.entities()) {
    const auto own = erasure::describe_on_erase(run.database, run.model(), entity.name());
    lines.insert(own.begin(), own.end());
  }
  return {lines.begin(), lines.end()};
}

void purge(Context& context) {
  const Arguments& arguments = context.arguments();
  const bool dry_run = arguments.has("--dry-run");
  const cascade::Limits limits = read_limits(arguments);
  Session session(context, Session::Needs::config, dry_run);
  session.database.expect_installed();
  erasure::Run run(session.database, limits, dry_run);
  const std::int64_t due = erasure::preview_purge(run);
  std::vector<std::string> more = due > 0 ? archive_effects(run) : std::vector<std::string>();
  if (dry_run) {
    for (const std::string& line : more) context.report(Page{{"Each purge would " + line}});
    return report_erasure(context, run.report());
  }
  sync::SyncLoop sync_loop = app::open_sync_loop(session.database);
  if (session.config.stream) more.emplace_back("and any that events not yet read make due");
  context.confirm(
      plan_page(session.url, counted(due, "deletion is due", "deletions are due"), more),
      "Purge? This cannot be undone.");
  if (arguments.has("--wait")) run.dispatcher().mode = targets::Dispatcher::Mode::persistent;
  run_and_report(context, run, [&] {
    erasure::wait_for_targets_last(run, [&] {
      sync_loop.round(run, true, [&](bool retry) {
        erasure::do_ready_work(run, read_patience(arguments), retry);
      });
    });
    erasure::expire_tombstones(run);
    sync::delete_expired(run);
    sync::note_outstanding(run, true);
    if (sync_loop.failure()) throw Error(*sync_loop.failure());
  });
}

}  // namespace

Command purge_command() {
  std::vector<Option> options{
      {"--dry-run", "", "count what would change; change nothing"},
      {"--wait", "", "wait for open transactions and targets, however long"}};
  std::ranges::copy(limit_options(), std::back_inserter(options));
  return {.name = "purge",
          .summary = "Remove for good every deletion whose grace period is over",
          .options = options,
          .footer = purge_footer,
          .run = purge};
}

}  // namespace sexton::cli
