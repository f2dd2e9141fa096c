#include "orphans/scan_scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "orphans/existence_query.h"
#include "orphans/finish_scan.h"
#include "orphans/tasks.h"
#include "sql/inspector.h"
#include "store/existence_queries.h"
#include "store/orphan_tasks.h"
#include "throttle/sources.h"

namespace sexton::orphans {
namespace {

using store::FindingSet;
using store::LinkScanState;

}  // namespace

// An unreachable owner's database fails only the link. This service's own fails the whole run.
std::string fault_of(const Error& error, const ScannedLink& scanned_link) {
  if (error.kind() == ErrorKind::transient && scanned_link.owner == nullptr) throw Error(error);
  return error.what() + (error.hint().empty() ? "" : "; " + error.hint());
}

ScanScheduler::ScanScheduler(erasure::Run& run, const Links& links, Duties duties)
    : run_(run), database_(run.database), links_(links), duties_(duties) {}

void ScanScheduler::order_scans() {
  bool is_half_done = false;
  database_.read([&](sql::Transaction& tx) {
    is_half_done =
        std::ranges::any_of(store::read_scan_states(tx, database_.store), [&](const auto& entry) {
          const LinkScanState& scan_state = entry.second;
          return scan_state.is_due && scan_state.approved == 0 && scan_state.step != Step::asking &&
                 links_.find(scan_state.link) != nullptr;
        });
  });
  order([&](const LinkScanState& scan_state, Instant) {
    return !is_half_done || scan_state.revision == 0;
  });
}

void ScanScheduler::order_due_scans() {
  order([&](const LinkScanState& scan_state, Instant now) {
    return scan_state.due_since + links_.settings.every <= now;
  });
}

void ScanScheduler::order(const std::function<bool(const LinkScanState&, Instant)>& is_wanted) {
  std::map<std::string, LinkScanState> scan_states;
  Instant now;
  database_.read([&](sql::Transaction& tx) {
    scan_states = store::read_scan_states(tx, database_.store);
    now = tx.inspector().now();
  });
  for (const ScannedLink& scanned_link : links_.all)
    scan_states.try_emplace(scanned_link.id, LinkScanState{scanned_link.id});
  std::erase_if(scan_states, [&](const auto& entry) {
    return links_.find(entry.first) != nullptr &&
           (entry.second.is_due || !is_wanted(entry.second, now));
  });
  if (scan_states.empty()) return;
  run_.batch([&](sql::Transaction& tx) {
    for (auto [link, scan_state] : scan_states) {
      if (!store::lock_scan_state(tx, database_.store, scan_state)) continue;
      scan_state.is_due = true;
      scan_state.due_since = now;
      links_.find(link) == nullptr ? store::forget_link(tx, database_.store, link)
                                   : store::save_scan_state(tx, database_.store, scan_state);
    }
    return Counts();
  });
}

bool ScanScheduler::advance(const std::function<void()>& after_step) {
  bool has_moved = false;
  for (const ScannedLink& scanned_link : links_.all) {
    reader_.reset();
    cleaner_.reset();
    while (step(scanned_link)) {
      has_moved = true;
      if (after_step) after_step();
    }
  }
  return has_moved;
}

bool ScanScheduler::step(const ScannedLink& scanned_link) {
  LinkScanState scan_state;
  std::int64_t task = 0;
  Instant now;
  database_.read([&](sql::Transaction& tx) {
    scan_state = store::read_scan_state(tx, database_.store, scanned_link.id);
    task = store::first_approved_task(tx, database_.store, scanned_link.id, scan_state.approved);
    now = tx.inspector().now();
  });
  if (task != 0 ? !duties_.cleans : !duties_.scans && scan_state.approved == 0) return false;
  const bool is_stale =
      task != 0 && scanned_link.asks_stream() && scan_state.began_at + life_of_answer < now;
  if (task != scan_state.approved || is_stale) return begin(scanned_link, scan_state, task);
  if (!scan_state.is_due && task == 0) return false;
  if (task == 0 && scan_state.step <= Step::walking && until_window() > Duration()) return false;
  run_.run_control().set_activity((task == 0 ? "scanning " : "cleaning ") + scanned_link.label);
  try {
    if (!scanned_link.fault.empty()) throw Error(ErrorKind::usage, scanned_link.fault);
    switch (scan_state.step) {
      case Step::idle:
        return begin(scanned_link, scan_state, task);
      case Step::walking:
        return walk(scanned_link, scan_state);
      case Step::asking:
        return ask(scanned_link, scan_state);
      case Step::settling:
        return finish_scan(scanned_link, scan_state);
      case Step::cleaning:
        return clean(scanned_link, scan_state);
    }
  } catch (const Error& error) {
    give_up(scanned_link, scan_state, fault_of(error, scanned_link));
  }
  return true;
}

// Returns false only if `change` does. If another run has changed the state, this changes nothing,
// and the caller reads it again.
bool ScanScheduler::commit(const LinkScanState& scan_state, const Change& change) {
  bool has_moved = true;
  run_.batch([&](sql::Transaction& tx) {
    has_moved = true;
    if (!store::lock_scan_state(tx, database_.store, scan_state)) return Counts();
    LinkScanState next = scan_state;
    has_moved = change(tx, next);
    if (has_moved) store::save_scan_state(tx, database_.store, next);
    return Counts();
  });
  return has_moved;
}

void ScanScheduler::reset(sql::Transaction& tx, LinkScanState& scan_state) const {
  store::FindingStore finding_store(tx, database_.store, scan_state.link);
  finding_store.clear(FindingSet::unasked);
  finding_store.clear(FindingSet::judged);
  store::close_questions(tx, database_.store,
                         store::open_questions(tx, database_.store, scan_state.link));
  const Instant now = tx.inspector().now();
  scan_state = {.link = scan_state.link,
                .revision = scan_state.revision,
                .is_due = scan_state.is_due,
                .due_since = scan_state.due_since,
                .began_at = now,
                .as_of = now,
                .answered_at = now};
}

bool ScanScheduler::begin(const ScannedLink& scanned_link, const LinkScanState& scan_state,
                          std::int64_t task) {
  return commit(scan_state, [&](sql::Transaction& tx, LinkScanState& next) {
    reset(tx, next);
    next.approved = task;
    if (task != 0) next.step = scanned_link.asks_stream() ? Step::asking : Step::cleaning;
    if (task == 0 && scan_state.approved == 0) next.step = Step::walking;
    return true;
  });
}

bool ScanScheduler::walk(const ScannedLink& scanned_link, const LinkScanState& scan_state) {
  if (!reader_) reader_.emplace(run_, scanned_link);
  const LinkReader::Segment segment = reader_->read(scan_state.cursor);
  return commit(scan_state, [&](sql::Transaction& tx, LinkScanState& next) {
    store::FindingStore(tx, database_.store, scan_state.link)
        .add(scanned_link.asks_stream() ? FindingSet::unasked : FindingSet::judged,
             segment.findings, scan_state.revision);
    next.cursor = segment.cursor;
    next.as_of = std::min(next.as_of, reader_->as_of().value_or(next.as_of));
    if (!next.cursor.empty()) return true;
    next.step = scanned_link.asks_stream() ? Step::asking : Step::settling;
    next.answered_at = tx.inspector().now();
    return true;
  });
}

bool ScanScheduler::ask(const ScannedLink& scanned_link, const LinkScanState& scan_state) {
  if (!scanned_link.asks_stream()) return begin(scanned_link, scan_state, scan_state.approved);
  return commit(scan_state, [&](sql::Transaction& tx, LinkScanState& next) {
    const ExistenceQuery::Result result =
        ExistenceQuery(database_, tx, scanned_link, next, patience_of(links_.settings)).turn();
    if (result == ExistenceQuery::Result::ended) {
      next.step = next.approved == 0 ? Step::settling : Step::cleaning;
      next.bucket = 0;
    }
    return result != ExistenceQuery::Result::waits;
  });
}

bool ScanScheduler::finish_scan(const ScannedLink& scanned_link, const LinkScanState& scan_state) {
  bool has_ended = false;
  commit(scan_state, [&](sql::Transaction& tx, LinkScanState& next) {
    has_ended = merge_next_buckets(database_, tx, links_, scanned_link, next);
    next.is_due = !has_ended;
    if (has_ended) reset(tx, next);
    return true;
  });
  if (has_ended) scanned.push_back(&scanned_link);
  return true;
}

bool ScanScheduler::clean(const ScannedLink& scanned_link, const LinkScanState& scan_state) {
  if (!cleaner_) cleaner_.emplace(run_, links_, scanned_link, cleaned);
  store::Buckets buckets;
  store::Findings findings;
  database_.read([&](sql::Transaction& tx) {
    const store::FindingStore finding_store(tx, database_.store, scan_state.link);
    buckets = finding_store.next(scan_state.bucket);
    findings = finding_store.read(
        scanned_link.asks_stream() ? FindingSet::judged : FindingSet::settled, buckets);
  });
  std::erase_if(findings, [&](const store::Finding& each) {
    return each.task != scan_state.approved || each.key <= scan_state.cursor;
  });
  // The cursor is saved after each part, so that blocked rows are not tried again at each start.
  LinkScanState current = scan_state;
  for (auto first = findings.begin();; ++current.revision) {
    const auto end =
        first + std::min(std::ptrdiff_t(cleaner_->preferred_size()), findings.end() - first);
    const store::Findings part(std::exchange(first, end), end);
    std::string note = cleaner_->clean(scan_state.approved, part);
    if (std::ranges::count(part, store::ParentState::unknown, &store::Finding::parent_state) > 0)
      note = "some rows stay: the owner did not answer";
    const bool ends_buckets = end == findings.end();
    const bool is_last = ends_buckets && buckets.end == store::bucket_count;
    bool is_ours = false;
    commit(current, [&](sql::Transaction& tx, LinkScanState& next) {
      is_ours = true;
      next.cursor = ends_buckets ? "" : part.back().key;
      if (ends_buckets) next.bucket = buckets.end;
      note_progress(database_, tx, scan_state.approved, note, is_last);
      if (is_last) reset(tx, next);
      return true;
    });
    if (ends_buckets || !is_ours) return true;
  }
}

void ScanScheduler::give_up(const ScannedLink& scanned_link, const LinkScanState& scan_state,
                            const std::string& fault) {
  faults.push_back(fmt::format("{}: {}", scanned_link.label, fault));
  commit(scan_state, [&](sql::Transaction& tx, LinkScanState& next) {
    if (scan_state.approved != 0) {
      note_progress(database_, tx, scan_state.approved, fault, true);
    } else {
      record_fault(tx, database_.store, scanned_link, fault);
      next.is_due = false;
    }
    reset(tx, next);
    return true;
  });
}

// Returns zero inside the window. The clocks may change meanwhile, so it never returns more than an
// hour.
Duration ScanScheduler::until_window() const {
  const std::optional<config::Window>& window = links_.settings.window;
  if (!duties_.keeps_hours || !window) return {};
  return std::min<Duration>(throttle::until_open(*window, database_.env.clock.now()),
                            std::chrono::hours(1));
}

std::optional<Instant> ScanScheduler::next_due() {
  std::optional<Instant> first;
  const auto consider = [&](Instant time) { first = std::min(first.value_or(time), time); };
  database_.read([&](sql::Transaction& tx) {
    const Instant now = tx.inspector().now();
    for (const auto& [link, scan_state] : store::read_scan_states(tx, database_.store)) {
      if (links_.find(link) == nullptr) continue;
      if (scan_state.step == Step::asking) {
        consider(scan_state.answered_at + patience_of(links_.settings));
      } else if (scan_state.is_due || scan_state.approved != 0) {
        consider(now + until_window());
      } else if (database_.config.orphans) {
        consider(scan_state.due_since + links_.settings.every);
      }
    }
  });
  return first;
}

}  // namespace sexton::orphans
