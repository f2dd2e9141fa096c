#include "orphans/runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "orphans/existence_query.h"
#include "sql/inspector.h"

namespace sexton::orphans {
namespace {

using store::LinkScanState;

constexpr Duration between_polls = std::chrono::milliseconds(20);

// If the agent dies in a pass, the next one goes on after this long.
constexpr Duration after_failure = std::chrono::minutes(1);

void count_link(erasure::Run& run, const ScannedLink& scanned_link, store::OrphanSummary& summary) {
  if (!scanned_link.fault.empty()) throw Error(ErrorKind::usage, scanned_link.fault);
  run.run_control().set_activity("counting " + scanned_link.label);
  LinkReader reader(run, scanned_link);
  for (LinkReader::Segment segment = reader.read({});; segment = reader.read(segment.cursor)) {
    for (const store::Finding& finding : segment.findings) scanned_link.count(finding, summary);
    if (segment.cursor.empty()) return;
  }
}

std::string why_unfinished(sql::Transaction& tx, const store::Store& store,
                           const ScannedLink& scanned_link, const LinkScanState& scan_state) {
  if (scan_state.step == LinkScanState::Step::asking) {
    const store::Names owners = owners_awaited(tx, store, scanned_link);
    return owners.empty() ? "waiting for an owner of the entity to answer"
                          : fmt::format("waiting for an answer from {}", fmt::join(owners, ", "));
  }
  if (!scan_state.is_due) return {};
  return scan_state.approved == 0 ? "stopped before its end" : "waiting for a clean-up to end";
}

// Waiting is pointless while no owner is known, unless `any_owner` asks for it.
bool awaits_owner(erasure::Database& database, const Links& links, bool any_owner) {
  bool awaits = false;
  database.read([&](sql::Transaction& tx) {
    for (const std::string& link : store::links_awaiting_answers(tx, database.store)) {
      const ScannedLink* scanned_link = links.find(link);
      awaits |= scanned_link != nullptr && scanned_link->asks_stream() &&
                (any_owner || !owners_awaited(tx, database.store, *scanned_link).empty());
    }
  });
  return awaits;
}

}  // namespace

std::vector<Result> count_orphans(erasure::Run& run, const Links& links) {
  std::vector<Result> results;
  for (const ScannedLink& scanned_link : links.all) {
    Result& result =
        results.emplace_back(Result{{scanned_link.id, scanned_link.label}, scanned_link.action()});
    store::OrphanSummary& found = result.scan.counts.found;
    if (scanned_link.asks_stream() && scanned_link.fault.empty()) {
      result.unfinished = "a dry run asks nothing over the stream: scan without --dry-run";
      continue;
    }
    try {
      count_link(run, scanned_link, found);
      run.database.read([&](sql::Transaction& tx) {
        result.scan.caution =
            excess(tx, scanned_link, found.rows, links.settings.max_share, ShareCheck::caution)
                .value_or("");
      });
    } catch (const cascade::Halted& halted) {
      run.summary.halt = halted.why;
      result.unfinished = "stopped before its end";
    } catch (const Error& error) {
      result.scan.fault = fault_of(error, scanned_link);
    }
  }
  return results;
}

std::vector<Result> results_of(erasure::Database& database, const Links& links) {
  std::vector<Result> results;
  // This avoids Database::read, which refuses once the run has been asked to stop.
  sql::Transaction tx(*database.db, {.read_only = true});
  const std::vector<store::OrphanScan> scans = store::last_scans(tx, database.store);
  std::map<std::string, LinkScanState> scan_states = store::read_scan_states(tx, database.store);
  for (const ScannedLink& scanned_link : links.all) {
    const auto scan = std::ranges::find(scans, scanned_link.id, &store::OrphanScan::link);
    results.push_back(
        {scan == scans.end() ? store::OrphanScan{scanned_link.id, scanned_link.label} : *scan,
         scanned_link.action(),
         why_unfinished(tx, database.store, scanned_link, scan_states[scanned_link.id])});
  }
  return results;
}

void count_clean_up(erasure::Run& run, const Links& links, const store::OrphanTasks& tasks,
                    Cleaned& cleaned) {
  for (const ScannedLink& scanned_link : links.all) {
    if (std::ranges::count(tasks, scanned_link.id, &store::OrphanTask::link) == 0) continue;
    Cleaner cleaner(run, links, scanned_link, cleaned);
    for (store::Buckets buckets{0, 0}; buckets.end < store::bucket_count;) {
      store::Findings findings;
      run.database.read([&, first = buckets.end](sql::Transaction& tx) {
        const store::FindingStore finding_store(tx, run.store(), scanned_link.id);
        buckets = finding_store.next(first);
        findings = finding_store.read(store::FindingSet::settled, buckets);
      });
      std::erase_if(findings, [&](const store::Finding& each) {
        return std::ranges::count(tasks, each.task, &store::OrphanTask::id) == 0;
      });
      cleaner.clean(0, findings);
    }
  }
}

void run_to_end(erasure::Run& run, const Links& links, ScanScheduler& scheduler,
                sync::SyncLoop& sync_loop, Duration patience) {
  cascade::RunControl& run_control = run.run_control();
  const bool is_endless = patience > patience_of(links.settings);
  // The owner answers the first questions while the next are made.
  const auto send = [&] { sync_loop.send(run); };
  const bool asks = std::ranges::any_of(links.all, &ScannedLink::asks_stream);
  const std::function<void()> after_step = asks ? send : std::function<void()>();
  scheduler.advance(after_step);
  for (Duration moved = run_control.now(); awaits_owner(run.database, links, true);) {
    send();
    if (sync_loop.listen(run) > 0 || run_control.now() - moved > std::chrono::seconds(1)) {
      if (scheduler.advance(after_step)) {
        moved = run_control.now();
        continue;
      }
    }
    if (run_control.now() - moved >= patience || !awaits_owner(run.database, links, is_endless))
      break;
    run_control.wait(between_polls, "waiting for the owners' answers");
  }
  send();
}

void do_due_work(erasure::Run& run, ScanScheduler& scheduler) {
  erasure::Database& database = run.database;
  Instant marker;
  database.write([&](sql::Transaction& tx) {
    marker = tx.inspector().now() + after_failure;
    store::wake_for_orphans(tx, database.store, marker);
  });
  std::optional<Instant> next;
  try {
    answer_questions(run);
    if (database.config.orphans) scheduler.order_due_scans();
    scheduler.advance();
    next = scheduler.next_due();
  } catch (const cascade::Halted& halted) {
    if (halted.why != cascade::Halt::max_time && halted.why != cascade::Halt::outdated) throw;
    next = marker - after_failure;
  }
  // An alarm that someone has set meanwhile stays.
  database.write(
      [&](sql::Transaction& tx) { store::replace_orphan_alarm(tx, database.store, marker, next); });
}

std::vector<std::string> log_lines_of(erasure::Database& database, const ScanScheduler& scheduler) {
  std::vector<std::string> lines = scheduler.cleaned.warnings;
  for (const std::string& fault : scheduler.faults) lines.push_back("orphans of " + fault);
  const Cleaned& cleaned = scheduler.cleaned;
  if (cleaned.rows + cleaned.blocked_rows() > 0) {
    lines.push_back(fmt::format("{} orphans cleaned, {} blocked; {} rows changed", cleaned.rows,
                                cleaned.blocked_rows(), total(cleaned.tables)));
  }
  if (scheduler.scanned.empty()) return lines;
  std::vector<store::OrphanScan> scans;
  database.read([&](sql::Transaction& tx) { scans = store::last_scans(tx, database.store); });
  for (const store::OrphanScan& scan : scans) {
    if (std::ranges::count(scheduler.scanned, scan.link, &ScannedLink::id) == 0) continue;
    lines.push_back(fmt::format("orphans of {}: {} found, {} cleared, {} cleaned, {} unanswered",
                                scan.label, scan.counts.found.rows, scan.counts.cleared,
                                scan.cleaned, scan.counts.unanswered));
  }
  return lines;
}

}  // namespace sexton::orphans
