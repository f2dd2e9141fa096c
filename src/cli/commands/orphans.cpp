#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/render/counts_view.h"
#include "cli/render/erasure_view.h"
#include "cli/render/orphans_view.h"
#include "cli/render/stream_view.h"
#include "cli/signals.h"
#include "orphans/tasks.h"
#include "sql/inspector.h"
#include "store/listings.h"
#include "targets/dispatcher.h"

namespace sexton::cli {
namespace {

using Status = store::OrphanTask::Status;

constexpr const char* orphans_footer =
    R"(A scan deletes nothing. What stays orphaned for `orphans.observe` becomes a task, which waits for you.

Examples:
  sexton orphans scan --dry-run
  sexton orphans scan --max-time 30m --format csv
  sexton orphans list
  sexton orphans approve 7 --dry-run
  sexton orphans reject 8 --reason "user 0 stands for a guest")";

bool wants_csv(const Arguments& arguments) {
  const auto format = arguments["--format"];
  if (format && format->text() != "table" && format->text() != "csv")
    throw format->error("must be table or csv", "--json gives JSON");
  return format && format->text() == "csv";
}

orphans::Decision read_decision(const Arguments& arguments) {
  orphans::Decision decision{.intent = read_intent(arguments), .force = arguments.has("--force")};
  decision.tasks = app::parse_ids("TASK", arguments.operands);
  return decision;
}

void throw_faults(const std::vector<std::string>& faults) {
  if (faults.empty()) return;
  throw Error(ErrorKind::failed, faults.front(),
              faults.size() > 1 ? fmt::format("{} links failed in all", faults.size()) : "");
}

// Runs `first` and then the scheduler's work, and wakes the agent for whatever is left.
void run_scheduler(const Arguments& arguments, erasure::Run& run, const orphans::Links& links,
                   orphans::ScanScheduler& work, const std::function<void()>& first) {
  sync::SyncLoop sync_loop = app::open_sync_loop(run.database);
  run.finish([&] {
    first();
    orphans::run_to_end(run, links, work, sync_loop, read_patience(arguments));
    if (const std::optional<Instant> due = work.next_due()) {
      run.database.write([&](sql::Transaction& tx) {
        store::wake_for_orphans(tx, run.store(), std::min(*due, tx.inspector().now()));
      });
    }
  });
  app::warn_if_unreachable(run, sync_loop);
}

void scan(Context& context) {
  const Arguments& arguments = context.arguments();
  const bool dry_run = arguments.has("--dry-run");
  const bool csv = wants_csv(arguments);
  const cascade::Limits limits = read_limits(arguments);
  Session session(context, dry_run ? Session::Needs::database : Session::Needs::config, dry_run);
  erasure::Run run(session.database, limits, dry_run);
  const orphans::Links links(session.database);
  stop_cleanly_on_signals();
  if (!dry_run) {
    orphans::ScanScheduler work(run, links, {.cleans = false});
    run_scheduler(arguments, run, links, work, [&] { work.order_scans(); });
  }
  const std::vector<orphans::Result> results =
      dry_run ? orphans::count_orphans(run, links) : orphans::results_of(session.database, links);
  context.report(results_json(results, dry_run));
  context.warn(run.summary.warnings);
  csv ? context.print_verbatim(results_csv(results, dry_run))
      : context.report(results_page(results, dry_run));
  if (run.summary.halt) throw cascade::Halted(*run.summary.halt);
  if (!dry_run) {
    store::OrphanTasks tasks = orphans::list_tasks(session.database);
    context.report(Json{{"tasks", app::tasks_json(tasks)}});
    const auto waiting = std::ranges::count(tasks, Status::waiting, &store::OrphanTask::status);
    if (waiting > 0 && !csv) {
      context.report(Page{{counted(waiting, "task waits", "tasks wait") +
                           " for a decision: see `sexton orphans list`."}});
    }
  }
  std::vector<std::string> faults;
  for (const orphans::Result& each : results) {
    if (each.unfinished.empty() && !each.scan.fault.empty())
      faults.push_back(fmt::format("could not look at {}: {}", each.scan.label, each.scan.fault));
  }
  throw_faults(faults);
}

void list_tasks(Context& context) {
  Session session(context, Session::Needs::database, true);
  const app::OrphanOverview overview =
      app::list_orphans(session.database, context.arguments().has("--all"));
  const auto& [tasks, scans, is_scanning] = overview;
  Page page = tasks_page(tasks);
  if (tasks.empty())
    page.push_back({scans.empty() ? "No scan has ended yet." : "There is no task."});
  for (const store::OrphanScan& each : scans) {
    if (!each.fault.empty())
      page.push_back({fmt::format("Could not look at {}: {}", each.label, each.fault)});
    if (each.counts.unanswered > 0) {
      page.push_back({fmt::format("No answer from the owner: {} of {}",
                                  counted(each.counts.unanswered, "row", "rows"), each.label)});
    }
    if (each.counts.observed == 0) continue;
    page.push_back({fmt::format("Under observation: {} of {}, as of {}",
                                counted(each.counts.observed, "row", "rows"), each.label,
                                time_text(each.finished_at))});
  }
  context.report(app::orphans_json(overview));
  context.report(page);
}

// Constructing a Cleaner also checks that its tables can be changed.
Page approval_plan(Session& session, erasure::Run& run, const orphans::Links& links,
                   const store::OrphanTasks& tasks) {
  Page page = plan_page(session.url, "Clean up " + counted(std::ssize(tasks), "task", "tasks"), {});
  orphans::Cleaned nothing;
  for (const store::OrphanTask& task : tasks) {
    append(page, tasks_page({task}));
    const orphans::Cleaner cleaner(run, links, *links.find(task.link), nothing);
    for (const std::string& effect : cleaner.effects()) page.push_back({"  and " + effect});
  }
  page.emplace_back();
  return page;
}

void report_cleaned(Context& context, const erasure::Run& run, const orphans::Cleaned& cleaned,
                    const store::OrphanTasks& tasks) {
  const bool dry_run = run.summary.dry_run;
  const auto unfinished = std::ranges::count(tasks, Status::approved, &store::OrphanTask::status);
  const bool is_complete = !run.summary.halt && (dry_run || unfinished == 0);
  Json causes = Json::array();
  Page page;
  if (total(cleaned.tables) > 0) {
    page = counts_table(cleaned.tables, dry_run ? Tense::foreseen : Tense::done);
    page.emplace_back();
  }
  for (const auto& [cause, rows] : cleaned.blocked) {
    causes.push_back(Json{{"cause", cause}, {"roots", rows}});
    page.push_back(
        {fmt::format("Blocked: {}: {}", counted(rows, "row", "rows"), cause), Style::warning});
  }
  const std::string rows = counted(cleaned.rows, "orphan", "orphans");
  if (tasks.empty()) {
    page.push_back({"No task waits for approval."});
  } else if (dry_run) {
    page.push_back({fmt::format("Dry run: {}. Nothing was changed.", rows), Style::heading});
  } else if (is_complete) {
    page.push_back({fmt::format("Done: {} cleaned.", rows), Style::good});
  } else {
    page.push_back({fmt::format("Approved, and not finished: {} cleaned. The agent or `sexton "
                                "orphans approve` goes on from here.",
                                rows),
                    Style::warning});
  }
  context.report(Json{{"dry_run", dry_run},
                      {"complete", is_complete},
                      {"blocked", cleaned.blocked_rows()},
                      {"tables", app::counts_json(cleaned.tables)},
                      {"cleaned", cleaned.rows},
                      {"blocked_causes", causes},
                      {"tasks", app::tasks_json(tasks)}});
  context.warn(run.summary.warnings);
  context.warn(cleaned.warnings);
  context.report(page);
  if (run.summary.halt) throw cascade::Halted(*run.summary.halt);
}

void approve(Context& context) {
  const Arguments& arguments = context.arguments();
  const bool dry_run = arguments.has("--dry-run");
  orphans::Decision decision = read_decision(arguments);
  if (decision.tasks.empty() != arguments.has("--all"))
    throw Error(ErrorKind::usage, "give the numbers of tasks, or --all");
  const cascade::Limits limits = read_limits(arguments);
  Session session(context, Session::Needs::config, dry_run);
  session.database.expect_installed();
  erasure::Run run(session.database, limits, dry_run);
  const orphans::Links links(session.database);
  store::OrphanTasks tasks = orphans::choose_tasks(session.database, links, decision);
  orphans::ScanScheduler work(run, links, {.scans = false});
  if (dry_run || tasks.empty()) {
    run.finish([&] { orphans::count_clean_up(run, links, tasks, work.cleaned); });
    return report_cleaned(context, run, work.cleaned, tasks);
  }
  context.confirm(approval_plan(session, run, links, tasks), "Clean up? This cannot be undone.");
  // A task that a scan has made since is not among those that were shown.
  decision.tasks.clear();
  std::string versions;
  for (const store::OrphanTask& task : tasks) {
    decision.tasks.push_back(task.id);
    versions += task.version() + ',';
  }
  if (!arguments.has("--yes")) decision.seen = SeenVersion(versions);
  decision.head_start = std::chrono::minutes(1);
  orphans::approve(session.database, links, decision);
  stop_cleanly_on_signals();
  run_scheduler(arguments, run, links, work, [] {});
  if (!run.summary.halt) {
    context.warn(targets::deliver_queued(session.config, session.database.env, *session.database.db,
                                         run.store(), limits.max_time));
  }
  {
    sql::Transaction tx(*session.database.db, {.read_only = true});
    tasks = store::tasks_with_ids(tx, run.store(), decision.tasks);
  }
  report_cleaned(context, run, work.cleaned, tasks);
  throw_faults(work.faults);
}

void reject(Context& context) {
  const orphans::Decision decision = read_decision(context.arguments());
  Session session(context, Session::Needs::database, false);
  const store::OrphanTasks tasks = app::reject_tasks(session.database, decision);
  context.report(app::rejected_json(tasks));
  context.report(
      Page{{fmt::format("Rejected {}. Scans still count those rows, and do not propose them again.",
                        counted(std::ssize(tasks), "task", "tasks")),
            Style::good}});
}

// A task's size is known before it is approved, so there is no --max-rows.
std::vector<Option> with_limits(std::vector<Option> options) {
  options.push_back({"--wait", "", "wait for other services' answers however long they take"});
  std::ranges::copy_if(limit_options(), std::back_inserter(options),
                       [](const Option& each) { return each.name != "--max-rows"; });
  return options;
}

}  // namespace

Command orphans_command() {
  const Operands any{.name = "TASK", .help = "as `list` shows it"};
  const Operands some{.name = any.name, .help = any.help, .least = 1};
  std::vector<Option> approving = with_limits(
      {{"--all", "", "every task that waits"},
       {"--dry-run", "", "count what would change; change nothing"},
       {"--force", "", "also where more of a table is orphaned than max_share allows"}});
  std::ranges::copy(intent_options(), std::back_inserter(approving));
  return {.name = "orphans",
          .summary = "Find rows whose parent has gone, and clean them up once you approve",
          .footer = orphans_footer,
          .subcommands = {{"scan",
                           "Look at every link, or go on with a scan that was stopped",
                           {},
                           with_limits({{"--dry-run", "", "only count; needs no install"},
                                        {"--format", "FORMAT", "table or csv"}}),
                           orphans_footer,
                           scan},
                          {"list",
                           "Show the tasks, and what is under observation",
                           {},
                           {{"--all", "", "also tasks that are closed"}},
                           orphans_footer,
                           list_tasks},
                          {"approve", "Check each row again, and apply its link's action", any,
                           approving, orphans_footer, approve},
                          {"reject", "Leave a task's rows as they are", some, intent_options(),
                           orphans_footer, reject}}};
}

}  // namespace sexton::cli
