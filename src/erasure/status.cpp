#include "erasure/status.h"

#include <fmt/format.h>

#include <algorithm>

#include "erasure/cap.h"
#include "erasure/orders.h"
#include "sql/inspector.h"
#include "targets/troubles.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using state::Status;
using state::Tombstone;

constexpr std::int64_t entries_listed = 20;

const Sql is_unfinished("status IN ('pending', 'blocked', 'confirmed', 'restoring')");

std::optional<Wait> wait_of(const Tombstone& stone, const state::Control& control, Instant now) {
  const std::string silent = fmt::format("{}", fmt::join(stone.talk.waiting_for, ", "));
  if (stone.status == Status::purged && stone.talk.is_open()) {
    return Wait{silent.empty() ? "the agent, to tell other services" : "the purge in " + silent,
                stone.changed_at};
  }
  if (stone.status == Status::purged || stone.status == Status::restored) return std::nullopt;
  if (stone.status == Status::restoring)
    return Wait{stone.note.empty() ? "a run to finish its restore" : stone.note, stone.changed_at};
  if (stone.status == Status::pending && !silent.empty()) {
    return Wait{"an answer from " + silent,
                stone.purge_at > now ? stone.deleted_at : stone.purge_at};
  }
  if (stone.status == Status::pending && stone.is_managed() &&
      stone.talk.heard != state::Word::ordered) {
    return Wait{fmt::format("{} to order its purge, or restore it", stone.talk.origin),
                stone.deleted_at};
  }
  if (stone.status == Status::pending && stone.purge_at > now) {
    return Wait{fmt::format("the end of its grace period, at {}{}", format_instant(stone.purge_at),
                            stone.note.empty() ? "" : "; " + stone.note),
                stone.deleted_at};
  }
  if (control.paused_at) return Wait{"`sexton resume`", *control.paused_at};
  if (stone.status == Status::pending) return Wait{"the agent, or `sexton purge`", stone.purge_at};
  return Wait{stone.note.empty() ? "a run to finish its purge" : stone.note, stone.changed_at};
}

std::optional<Wait> wait_with_targets(sql::Transaction& tx, const Site& site,
                                      const Tombstone& stone, Instant now) {
  std::optional<Wait> wait = wait_of(stone, site.control, now);
  const state::Backlogs backlogs = state::read_backlogs(tx, site.store, {stone})[stone.id];
  if (backlogs.empty()) return wait;
  Wait own{targets::describe(site.config, backlogs), now};
  for (const auto& [target, backlog] : backlogs) own.since = std::min(own.since, backlog.oldest);
  const bool is_last =
      stone.stage == state::Stage::deleted && stone.note.empty() && !site.control.paused_at;
  if (wait && !is_last) own.what = wait->what + "; and " + own.what;
  return own;
}

// Of the deletions that claim an entity, the one that is furthest on.
const Tombstone* leading(const Subject& subject) {
  const auto progress = [](const Tombstone& stone) {
    return stone.status == Status::purged ? 2 : stone.status == Status::confirmed ? 1 : 0;
  };
  const Tombstone* best = subject.own ? &*subject.own : nullptr;
  for (const Tombstone& cause : subject.causes) {
    if (best == nullptr || progress(cause) > progress(*best)) best = &cause;
  }
  // A row with a purged ID is a new one.
  return best != nullptr && best->status == Status::purged && subject.exists ? nullptr : best;
}

// Between its purge here and the review that orders theirs, all who agreed have yet to purge.
void add_unordered(sql::Transaction& tx, const state::Store& store, Tombstone& stone) {
  const bool has_started = stone.status == Status::confirmed || stone.status == Status::purged;
  if (!has_started || !stone.talk.is_open() || stone.talk.told == state::Word::ordered) return;
  const sql::Value event = sql::Value::text(stone.event_id);
  const state::Names agreed = state::texts_in(tx.query(
      Sql("SELECT DISTINCT service FROM {} WHERE event_id IN (SELECT event_id FROM {} WHERE cause "
          "= {}) UNION SELECT service FROM {} WHERE event_id = {} ORDER BY 1",
          store.table("answer"), store.table("notice"), event, store.table("answer"), event)));
  if (!agreed.empty()) stone.talk.waiting_for = agreed;
}

std::int64_t count(sql::Transaction& tx, const Sql& table, const Sql& condition) {
  return tx.query(Sql("SELECT count(*) FROM {} WHERE {}", table, condition)).at(0, 0).integer();
}

void add_requests(sql::Transaction& tx, const state::Store& store, Overview& view) {
  view.new_requests = count(tx, store.table("request"), Sql("status = 'new'"));
  view.rejected_requests = count(tx, store.table("request"), Sql("status = 'rejected'"));
  const sql::Rows rows =
      tx.query(Sql("SELECT id, entity_type, entity_id, error FROM {} WHERE status = 'rejected' "
                   "ORDER BY id DESC LIMIT {}",
                   store.table("request"), Sql::number(entries_listed)));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    BadRequest& bad = view.bad_requests.emplace_back();
    state::Fields(rows, row) >> bad.id >> bad.entity_type >> bad.entity_id >> bad.error;
  }
}

void add_deletions(sql::Transaction& tx, const Site& site, Instant now, Overview& view) {
  const Sql table = site.store.table("tombstone");
  const sql::Rows totals = tx.query(Sql("SELECT status, count(*) FROM {} GROUP BY status", table));
  for (std::size_t row = 0; row < totals.size(); ++row) {
    view.deletions.emplace(totals.at(row, 0).bytes, totals.at(row, 1).integer());
  }
  const sql::Rows first = tx.query(Sql("SELECT id FROM {} WHERE {} ORDER BY purge_at, id LIMIT {}",
                                       table, is_unfinished, Sql::number(entries_listed)));
  state::Ids ids;
  for (std::size_t row = 0; row < first.size(); ++row) ids.push_back(first.at(row, 0).integer());
  state::Tombstones stones = state::read_tombstones(tx, site.store, ids, sql::Lock::none);
  std::ranges::stable_sort(stones, {}, &Tombstone::purge_at);
  for (const Tombstone& stone : stones) {
    if (const auto wait = wait_with_targets(tx, site, stone, now))
      view.unfinished.emplace_back(stone, *wait);
  }
  const std::int64_t overdue = count(
      tx, table,
      Sql("{} AND purge_at < {}", is_unfinished, state::value_of(now - site.config.tombstone_ttl)));
  if (overdue > 0)
    view.alerts.push_back(
        fmt::format("deletions that are not purged, a whole TTL after they were due: {}", overdue));
  const std::int64_t refused = count(tx, table, Sql("status = 'restoring' AND note IS NOT NULL"));
  if (refused > 0)
    view.alerts.push_back(fmt::format("restores that the database refuses: {}", refused));
  const std::int64_t stalled =
      count(tx, table, Sql("status = 'confirmed' AND note IS NOT NULL AND awaited IS NULL"));
  if (stalled > 0)
    view.alerts.push_back(fmt::format("purges that have started and cannot go on: {}", stalled));
}

}  // namespace

Standing standing_of(Site& site, const std::string& entity, const std::string& id) {
  const Installed installed(site);
  Standing standing;
  site.read([&](sql::Transaction& tx) {
    const Subject subject = installed.look_up(tx, entity, id);
    standing = {entity, subject.id, "active", subject.exists};
    const state::Holds holds = state::holds_on(tx, site.store, entity, {subject.row_key});
    if (!holds.empty()) standing.hold = holds.front();
    if (const Tombstone* stone = leading(subject)) {
      standing.deletion = *stone;
      standing.is_dependent = !subject.own || subject.own->id != stone->id;
    } else if (subject.is_requested) {
      const sql::Rows asked = tx.query(
          Sql("SELECT min(created_at) FROM {} WHERE entity_type = {} AND entity_id = {} AND status "
              "= 'new'",
              site.store.table("request"), sql::Value::text(entity), sql::Value::text(subject.id)));
      std::optional<Instant> since;
      state::Fields(asked, 0) >> since;
      standing.state = "pending";
      standing.wait = {"the agent, or `sexton purge`, to read its request",
                       since.value_or(tx.inspector().now())};
    } else if (subject.past && (subject.past->status == Status::restored || !subject.exists)) {
      standing.deletion = subject.past;
    }
    if (!standing.deletion) return;
    add_unordered(tx, site.store, *standing.deletion);
    const Status status = standing.deletion->status;
    standing.state = state::name_of(status == Status::restoring ? Status::pending : status);
    standing.wait = wait_with_targets(tx, site, *standing.deletion, tx.inspector().now());
  });
  return standing;
}

Overview overview_of(Site& site) {
  site.expect_installed();
  Overview view;
  site.read([&](sql::Transaction& tx) {
    view = {.control = site.control};
    const Instant now = tx.inspector().now();
    if (const state::Lease lease = state::read_lease(tx, site.store); lease.is_held(now))
      view.agent = lease.holder;
    view.holds = count(tx, site.store.table("hold"), sql::all_of({}));
    if (view.control.paused_at && view.control.paused_by == the_cap) {
      view.alerts.emplace_back(
          "more deletions came within an hour than the cap allows: check them, and then run "
          "`sexton resume`");
    }
    add_requests(tx, site.store, view);
    add_deletions(tx, site, now, view);
    std::ranges::move(targets::alerts_of(site.config, state::read_backlog(tx, site.store), now),
                      std::back_inserter(view.alerts));
  });
  return view;
}

}  // namespace sexton::erasure
