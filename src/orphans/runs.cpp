#include "orphans/runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "orphans/inquiry.h"
#include "sql/inspector.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using state::Watch;

constexpr Duration between_listens = std::chrono::milliseconds(20);

// If the agent dies in a pass, the next one goes on after this long.
constexpr Duration after_failure = std::chrono::minutes(1);

void count_link(erasure::Service& service, const Watched& watched, state::Lot& lot) {
  if (!watched.fault.empty()) throw Error(ErrorKind::usage, watched.fault);
  service.pace().set_activity("counting " + watched.label);
  Walk walk(service, watched);
  for (Walk::Stretch stretch = walk.read({});; stretch = walk.read(stretch.cursor)) {
    for (const state::Finding& finding : stretch.findings) watched.count(finding, lot);
    if (stretch.cursor.empty()) return;
  }
}

std::string why_unfinished(sql::Transaction& tx, const state::Store& store, const Watched& watched,
                           const Watch& watch) {
  if (watch.step == Watch::Step::asking) {
    const state::Names owners = owners_awaited(tx, store, watched);
    return owners.empty() ? "waiting for an owner of the entity to answer"
                          : fmt::format("waiting for an answer from {}", fmt::join(owners, ", "));
  }
  if (!watch.is_due) return {};
  return watch.approved == 0 ? "stopped before its end" : "waiting for a clean-up to end";
}

// An owner that has never been heard of is not worth a wait.
bool awaits_owner(erasure::Site& site, const Links& links, bool any_owner) {
  bool awaits = false;
  site.read([&](sql::Transaction& tx) {
    const Sql is_asking("step = {}", state::value_of(Watch::Step::asking));
    for (const auto& [link, watch] : state::read_watches(tx, site.store, is_asking)) {
      const Watched* watched = links.find(link);
      awaits |= watched != nullptr && watched->asks_stream() &&
                (any_owner || !owners_awaited(tx, site.store, *watched).empty());
    }
  });
  return awaits;
}

}  // namespace

std::vector<Result> count_orphans(erasure::Service& service, const Links& links) {
  std::vector<Result> results;
  for (const Watched& watched : links.all) {
    Result& result = results.emplace_back(Result{{watched.id, watched.label}, watched.action()});
    state::Lot& found = result.scan.census.found;
    if (watched.asks_stream() && watched.fault.empty()) {
      result.unfinished = "a dry run asks nothing over the stream: scan without --dry-run";
      continue;
    }
    try {
      count_link(service, watched, found);
      service.site.read([&](sql::Transaction& tx) {
        result.scan.caution =
            excess(tx, watched, found.rows, links.settings.max_share, Rigour::caution).value_or("");
      });
    } catch (const cascade::Halted& halted) {
      service.notes.halt = halted.why;
      result.unfinished = "stopped before its end";
    } catch (const Error& error) {
      result.scan.fault = fault_of(error, watched);
    }
  }
  return results;
}

std::vector<Result> results_of(erasure::Site& site, const Links& links) {
  std::vector<Result> results;
  // Not through the site, which reads nothing more once the run has been asked to stop.
  sql::Transaction tx(*site.db, {.read_only = true});
  const std::vector<state::OrphanScan> scans = state::last_scans(tx, site.store);
  std::map<std::string, Watch> watches = state::read_watches(tx, site.store);
  for (const Watched& watched : links.all) {
    const auto scan = std::ranges::find(scans, watched.id, &state::OrphanScan::link);
    results.push_back({scan == scans.end() ? state::OrphanScan{watched.id, watched.label} : *scan,
                       watched.action(),
                       why_unfinished(tx, site.store, watched, watches[watched.id])});
  }
  return results;
}

void foresee(erasure::Service& service, const Links& links, const state::OrphanTasks& tasks,
             Cleaned& cleaned) {
  for (const Watched& watched : links.all) {
    if (std::ranges::count(tasks, watched.id, &state::OrphanTask::link) == 0) continue;
    Cleaner cleaner(service, links, watched, cleaned);
    for (state::Buckets buckets{0, 0}; buckets.end < state::bucket_count;) {
      state::Findings findings;
      service.site.read([&, first = buckets.end](sql::Transaction& tx) {
        const state::Piles piles(tx, service.store(), watched.id);
        buckets = piles.next(first);
        findings = piles.read(state::Pile::settled, buckets);
      });
      std::erase_if(findings, [&](const state::Finding& each) {
        return std::ranges::count(tasks, each.task, &state::OrphanTask::id) == 0;
      });
      cleaner.clean(0, findings);
    }
  }
}

void see_through(erasure::Service& service, const Links& links, Patrol& patrol,
                 stream::Exchange& exchange, Duration patience) {
  cascade::Pace& pace = service.pace();
  const bool is_endless = patience > patience_of(links.settings);
  // The owner answers the first questions while the next are made.
  const auto send = [&] { exchange.send(service); };
  const bool asks = std::ranges::any_of(links.all, &Watched::asks_stream);
  const std::function<void()> after_step = asks ? send : std::function<void()>();
  patrol.advance(after_step);
  for (Duration moved = pace.now(); awaits_owner(service.site, links, true);) {
    send();
    if (exchange.listen(service) > 0 || pace.now() - moved > std::chrono::seconds(1)) {
      if (patrol.advance(after_step)) {
        moved = pace.now();
        continue;
      }
    }
    if (pace.now() - moved >= patience || !awaits_owner(service.site, links, is_endless)) break;
    pace.wait(between_listens, "waiting for the owners' answers");
  }
  send();
}

void do_due_work(erasure::Service& service, Patrol& patrol) {
  erasure::Site& site = service.site;
  Instant marker;
  site.write([&](sql::Transaction& tx) {
    marker = tx.inspector().now() + after_failure;
    state::wake_for_orphans(tx, site.store, marker);
  });
  std::optional<Instant> next;
  try {
    answer_questions(service);
    if (site.config.orphans) patrol.order_due_scans();
    patrol.advance();
    next = patrol.next_due();
  } catch (const cascade::Halted& halted) {
    if (halted.why != cascade::Halt::max_time && halted.why != cascade::Halt::outdated) throw;
    next = marker - after_failure;
  }
  // An alarm that someone has set meanwhile stays.
  site.write([&](sql::Transaction& tx) {
    const Sql table = site.store.table("orphan_alarm");
    const Sql is_ours("due_at = {}", state::value_of(marker));
    tx.execute(
        next ? Sql("UPDATE {} SET due_at = {} WHERE {}", table, state::value_of(*next), is_ours)
             : Sql("DELETE FROM {} WHERE {}", table, is_ours));
  });
}

std::vector<std::string> news_of(erasure::Site& site, const Patrol& patrol) {
  std::vector<std::string> lines = patrol.cleaned.warnings;
  for (const std::string& fault : patrol.faults) lines.push_back("orphans of " + fault);
  const Cleaned& cleaned = patrol.cleaned;
  if (cleaned.rows + cleaned.blocked_rows() > 0) {
    lines.push_back(fmt::format("{} orphans cleaned, {} blocked; {} rows changed", cleaned.rows,
                                cleaned.blocked_rows(), total(cleaned.tables)));
  }
  if (patrol.scanned.empty()) return lines;
  std::vector<state::OrphanScan> scans;
  site.read([&](sql::Transaction& tx) { scans = state::last_scans(tx, site.store); });
  for (const state::OrphanScan& scan : scans) {
    if (std::ranges::count(patrol.scanned, scan.link, &Watched::id) == 0) continue;
    lines.push_back(fmt::format("orphans of {}: {} found, {} cleared, {} cleaned, {} unanswered",
                                scan.label, scan.census.found.rows, scan.census.cleared,
                                scan.cleaned, scan.census.unanswered));
  }
  return lines;
}

}  // namespace sexton::orphans
