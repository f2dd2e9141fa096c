#include "orphans/patrol.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cascade/throttles/signals.h"
#include "orphans/inquiry.h"
#include "orphans/settle.h"
#include "orphans/tasks.h"
#include "sql/inspector.h"
#include "state/inquiries.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using state::Pile;
using state::Watch;

}  // namespace

// An owner's database that is away is the link's fault, and this service's own is not.
std::string fault_of(const Error& error, const Watched& watched) {
  if (error.kind() == ErrorKind::transient && watched.owner == nullptr) throw Error(error);
  return error.what() + (error.hint().empty() ? "" : "; " + error.hint());
}

Patrol::Patrol(erasure::Service& service, const Links& links, Duties duties)
    : service_(service), site_(service.site), links_(links), duties_(duties) {}

void Patrol::order_scans() {
  bool is_half_done = false;
  site_.read([&](sql::Transaction& tx) {
    is_half_done =
        std::ranges::any_of(state::read_watches(tx, site_.store), [&](const auto& entry) {
          const Watch& watch = entry.second;
          return watch.is_due && watch.approved == 0 && watch.step != Step::asking &&
                 links_.find(watch.link) != nullptr;
        });
  });
  order([&](const Watch& watch, Instant) { return !is_half_done || watch.revision == 0; });
}

void Patrol::order_due_scans() {
  order([&](const Watch& watch, Instant now) {
    return watch.due_since + links_.settings.every <= now;
  });
}

void Patrol::order(const std::function<bool(const Watch&, Instant)>& is_wanted) {
  std::map<std::string, Watch> watches;
  Instant now;
  site_.read([&](sql::Transaction& tx) {
    watches = state::read_watches(tx, site_.store);
    now = tx.inspector().now();
  });
  for (const Watched& watched : links_.all) watches.try_emplace(watched.id, Watch{watched.id});
  std::erase_if(watches, [&](const auto& entry) {
    return links_.find(entry.first) != nullptr &&
           (entry.second.is_due || !is_wanted(entry.second, now));
  });
  if (watches.empty()) return;
  service_.batch([&](sql::Transaction& tx) {
    for (auto [link, watch] : watches) {
      if (!state::lock_watch(tx, site_.store, watch)) continue;
      watch.is_due = true;
      watch.due_since = now;
      links_.find(link) == nullptr ? forget(tx, link) : state::save_watch(tx, site_.store, watch);
    }
    return Counts();
  });
}

void Patrol::forget(sql::Transaction& tx, const std::string& link) const {
  const state::Store& store = site_.store;
  state::close_questions(tx, store, state::open_questions(tx, store, link));
  for (const char* table : {"orphan", "orphan_watch", "orphan_scan"})
    tx.execute(Sql("DELETE FROM {} WHERE {}", store.table(table), state::of_link(link)));
  tx.execute(
      Sql("UPDATE {} SET status = 'cleared', note = 'its link has changed or gone' WHERE {} "
          "AND status <> 'done'",
          store.table("orphan_task"), state::of_link(link)));
}

bool Patrol::advance(const std::function<void()>& after_step) {
  bool has_moved = false;
  for (const Watched& watched : links_.all) {
    walk_.reset();
    cleaner_.reset();
    while (step(watched)) {
      has_moved = true;
      if (after_step) after_step();
    }
  }
  return has_moved;
}

bool Patrol::step(const Watched& watched) {
  Watch watch;
  std::int64_t task = 0;
  Instant now;
  site_.read([&](sql::Transaction& tx) {
    watch = state::read_watches(tx, site_.store, state::of_link(watched.id))[watched.id];
    task = first_approved(tx, site_.store, watched.id, watch.approved);
    now = tx.inspector().now();
  });
  if (task != 0 ? !duties_.cleans : !duties_.scans && watch.approved == 0) return false;
  const bool is_stale = task != 0 && watched.asks_stream() && watch.began_at + life_of_answer < now;
  if (task != watch.approved || is_stale) return begin(watched, watch, task);
  if (!watch.is_due && task == 0) return false;
  if (task == 0 && watch.step <= Step::walking && until_window() > Duration()) return false;
  service_.pace().set_activity((task == 0 ? "scanning " : "cleaning ") + watched.label);
  try {
    if (!watched.fault.empty()) throw Error(ErrorKind::usage, watched.fault);
    switch (watch.step) {
      case Step::idle:
        return begin(watched, watch, task);
      case Step::walking:
        return walk(watched, watch);
      case Step::asking:
        return ask(watched, watch);
      case Step::settling:
        return settle(watched, watch);
      case Step::cleaning:
        return clean(watched, watch);
    }
  } catch (const Error& error) {
    give_up(watched, watch, fault_of(error, watched));
  }
  return true;
}

// Returns false only if `change` does. If another run has moved the watch, it is read again.
bool Patrol::commit(const Watch& watch, const Change& change) {
  bool has_moved = true;
  service_.batch([&](sql::Transaction& tx) {
    has_moved = true;
    if (!state::lock_watch(tx, site_.store, watch)) return Counts();
    Watch next = watch;
    has_moved = change(tx, next);
    if (has_moved) state::save_watch(tx, site_.store, next);
    return Counts();
  });
  return has_moved;
}

void Patrol::reset(sql::Transaction& tx, Watch& watch) const {
  state::Piles piles(tx, site_.store, watch.link);
  piles.clear(Pile::unasked);
  piles.clear(Pile::judged);
  state::close_questions(tx, site_.store, state::open_questions(tx, site_.store, watch.link));
  const Instant now = tx.inspector().now();
  watch = {.link = watch.link,
           .revision = watch.revision,
           .is_due = watch.is_due,
           .due_since = watch.due_since,
           .began_at = now,
           .as_of = now,
           .heard_at = now};
}

bool Patrol::begin(const Watched& watched, const Watch& watch, std::int64_t task) {
  return commit(watch, [&](sql::Transaction& tx, Watch& next) {
    reset(tx, next);
    next.approved = task;
    if (task != 0) next.step = watched.asks_stream() ? Step::asking : Step::cleaning;
    if (task == 0 && watch.approved == 0) next.step = Step::walking;
    return true;
  });
}

bool Patrol::walk(const Watched& watched, const Watch& watch) {
  if (!walk_) walk_.emplace(service_, watched);
  const Walk::Stretch stretch = walk_->read(watch.cursor);
  return commit(watch, [&](sql::Transaction& tx, Watch& next) {
    state::Piles(tx, site_.store, watch.link)
        .add(watched.asks_stream() ? Pile::unasked : Pile::judged, stretch.findings,
             watch.revision);
    next.cursor = stretch.cursor;
    next.as_of = std::min(next.as_of, walk_->as_of().value_or(next.as_of));
    if (!next.cursor.empty()) return true;
    next.step = watched.asks_stream() ? Step::asking : Step::settling;
    next.heard_at = tx.inspector().now();
    return true;
  });
}

bool Patrol::ask(const Watched& watched, const Watch& watch) {
  if (!watched.asks_stream()) return begin(watched, watch, watch.approved);
  return commit(watch, [&](sql::Transaction& tx, Watch& next) {
    const Inquiry::Result result =
        Inquiry(site_, tx, watched, next, patience_of(links_.settings)).turn();
    if (result == Inquiry::Result::ended) {
      next.step = next.approved == 0 ? Step::settling : Step::cleaning;
      next.bucket = 0;
    }
    return result != Inquiry::Result::waits;
  });
}

bool Patrol::settle(const Watched& watched, const Watch& watch) {
  bool has_ended = false;
  commit(watch, [&](sql::Transaction& tx, Watch& next) {
    has_ended = settle_some(site_, tx, links_, watched, next);
    next.is_due = !has_ended;
    if (has_ended) reset(tx, next);
    return true;
  });
  if (has_ended) scanned.push_back(&watched);
  return true;
}

bool Patrol::clean(const Watched& watched, const Watch& watch) {
  if (!cleaner_) cleaner_.emplace(service_, links_, watched, cleaned);
  state::Buckets buckets;
  state::Findings findings;
  site_.read([&](sql::Transaction& tx) {
    const state::Piles piles(tx, site_.store, watch.link);
    buckets = piles.next(watch.bucket);
    findings = piles.read(watched.asks_stream() ? Pile::judged : Pile::settled, buckets);
  });
  std::erase_if(findings, [&](const state::Finding& each) {
    return each.task != watch.approved || each.key <= watch.cursor;
  });
  // The place is kept after each part, so that rows which stay are not tried again at each start.
  Watch current = watch;
  for (auto first = findings.begin();; ++current.revision) {
    const auto end = first + std::min(std::ptrdiff_t(cleaner_->appetite()), findings.end() - first);
    const state::Findings part(std::exchange(first, end), end);
    std::string note = cleaner_->clean(watch.approved, part);
    if (std::ranges::count(part, state::Standing::unknown, &state::Finding::standing) > 0)
      note = "some rows stay: the owner did not answer";
    const bool ends_buckets = end == findings.end();
    const bool is_last = ends_buckets && buckets.end == state::bucket_count;
    bool is_ours = false;
    commit(current, [&](sql::Transaction& tx, Watch& next) {
      is_ours = true;
      next.cursor = ends_buckets ? "" : part.back().key;
      if (ends_buckets) next.bucket = buckets.end;
      note_progress(site_, tx, watch.approved, note, is_last);
      if (is_last) reset(tx, next);
      return true;
    });
    if (ends_buckets || !is_ours) return true;
  }
}

void Patrol::give_up(const Watched& watched, const Watch& watch, const std::string& fault) {
  faults.push_back(fmt::format("{}: {}", watched.label, fault));
  commit(watch, [&](sql::Transaction& tx, Watch& next) {
    if (watch.approved != 0) {
      note_progress(site_, tx, watch.approved, fault, true);
    } else {
      record_fault(tx, site_.store, watched, fault);
      next.is_due = false;
    }
    reset(tx, next);
    return true;
  });
}

// Zero inside it. The clocks may change in between, so it is never more than an hour.
Duration Patrol::until_window() const {
  const std::optional<config::Window>& window = links_.settings.window;
  if (!duties_.keeps_hours || !window) return {};
  return std::min<Duration>(cascade::throttles::until_open(*window, site_.surroundings.clock.now()),
                            std::chrono::hours(1));
}

std::optional<Instant> Patrol::next_due() {
  std::optional<Instant> first;
  const auto consider = [&](Instant time) { first = std::min(first.value_or(time), time); };
  site_.read([&](sql::Transaction& tx) {
    const Instant now = tx.inspector().now();
    for (const auto& [link, watch] : state::read_watches(tx, site_.store)) {
      if (links_.find(link) == nullptr) continue;
      if (watch.step == Step::asking) {
        consider(watch.heard_at + patience_of(links_.settings));
      } else if (watch.is_due || watch.approved != 0) {
        consider(now + until_window());
      } else if (site_.config.orphans) {
        consider(watch.due_since + links_.settings.every);
      }
    }
  });
  return first;
}

}  // namespace sexton::orphans
