#include "erasure/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cascade/installation.h"
#include "erasure/entity_version.h"
#include "erasure/hiding.h"
#include "erasure/holds.h"
#include "erasure/hourly_limit.h"
#include "erasure/install/guards_off.h"
#include "sql/inspector.h"
#include "store/answers.h"
#include "store/delays.h"
#include "store/deletion_queries.h"
#include "store/guard_state.h"
#include "targets/failed_deliveries.h"

namespace sexton::erasure {
namespace {

using store::Status;
using store::Tombstone;

constexpr std::int64_t entries_listed = 20;

std::optional<Wait> wait_of(const Tombstone& tombstone, const store::Control& control,
                            const store::DelayCauses& delays, Instant now) {
  const std::string silent = store::describe_awaited(tombstone.protocol_state.waiting_for, delays);
  if (tombstone.status == Status::purged && tombstone.protocol_state.is_open()) {
    return Wait{silent.empty() ? "the agent, to notify other services" : "the purge in " + silent,
                tombstone.changed_at};
  }
  if (tombstone.status == Status::purged || tombstone.status == Status::restored)
    return std::nullopt;
  if (tombstone.status == Status::restoring)
    return Wait{tombstone.note.empty() ? "a run to finish its restore" : tombstone.note,
                tombstone.changed_at};
  if (tombstone.status == Status::pending && !silent.empty()) {
    return Wait{"an answer from " + silent,
                tombstone.purge_at > now ? tombstone.deleted_at : tombstone.purge_at};
  }
  if (tombstone.status == Status::pending && tombstone.is_managed() &&
      tombstone.protocol_state.received != store::OwnerCommand::ordered) {
    return Wait{
        fmt::format("{} to order its purge, or restore it", tombstone.protocol_state.origin),
        tombstone.deleted_at};
  }
  if (tombstone.status == Status::pending && tombstone.purge_at > now) {
    return Wait{
        fmt::format("the end of its grace period, at {}{}", format_instant(tombstone.purge_at),
                    tombstone.note.empty() ? "" : "; " + tombstone.note),
        tombstone.deleted_at};
  }
  if (control.paused_at) return Wait{"`sexton resume`", *control.paused_at};
  if (tombstone.status == Status::pending)
    return Wait{"the agent, or `sexton purge`", tombstone.purge_at};
  return Wait{tombstone.note.empty() ? "a run to finish its purge" : tombstone.note,
              tombstone.changed_at};
}

std::optional<Wait> wait_with_targets(sql::Transaction& tx, const Database& database,
                                      const Tombstone& tombstone, Instant now) {
  auto delays = store::find_delay_causes(tx, database.store, {tombstone.event_id});
  std::optional<Wait> wait = wait_of(tombstone, database.control, delays[tombstone.event_id], now);
  const store::Backlogs backlogs =
      store::read_backlogs(tx, database.store, {tombstone})[tombstone.id];
  if (backlogs.empty()) return wait;
  Wait own{targets::describe(database.config, backlogs), now};
  for (const auto& [target, backlog] : backlogs) own.since = std::min(own.since, backlog.oldest);
  const bool is_last = tombstone.stage == store::Stage::deleted && tombstone.note.empty() &&
                       !database.control.paused_at;
  if (wait && !is_last) own.what = wait->what + "; and " + own.what;
  return own;
}

// Returns the most advanced of the deletions that claim an entity.
const Tombstone* leading(const NamedEntity& named) {
  const auto progress = [](const Tombstone& tombstone) {
    return tombstone.status == Status::purged ? 2 : tombstone.status == Status::confirmed ? 1 : 0;
  };
  const Tombstone* best = named.own ? &*named.own : nullptr;
  for (const Tombstone& cause : named.causes) {
    if (best == nullptr || progress(cause) > progress(*best)) best = &cause;
  }
  // A row with a purged ID is a new one.
  return best != nullptr && best->status == Status::purged && named.has_new_row() ? nullptr : best;
}

// Until the next review, every service that has agreed and not purged is still awaited.
void add_unordered(sql::Transaction& tx, const store::Store& store, Tombstone& tombstone) {
  const bool has_started =
      tombstone.status == Status::confirmed || tombstone.status == Status::purged;
  if (!has_started || !tombstone.protocol_state.is_open() || !tombstone.protocol_state.review_at)
    return;
  std::set<std::string> agreed;
  for (const store::Answer& answer : store::summarize_answers(tx, store, tombstone)) {
    if (answer.reply != store::Reply::purged) agreed.insert(answer.service);
  }
  if (!agreed.empty()) tombstone.protocol_state.waiting_for = {agreed.begin(), agreed.end()};
}

void add_deletions(sql::Transaction& tx, const Database& database, Instant now, Overview& view) {
  for (const Tombstone& tombstone : store::find_first_due(tx, database.store, entries_listed)) {
    if (const auto wait = wait_with_targets(tx, database, tombstone, now))
      view.unfinished.emplace_back(tombstone, *wait);
  }
  const store::DeletionTotals totals =
      store::count_deletions(tx, database.store, now - database.config.tombstone_ttl);
  view.deletions = totals.by_status;
  const auto alert = [&](std::string_view what, std::int64_t count) {
    if (count > 0) view.alerts.push_back(fmt::format("{}: {}", what, count));
  };
  alert("deletions that are not purged, a whole TTL after they were due", totals.overdue);
  alert("restores that the database refuses", totals.refused_restores);
  alert("purges that have started and cannot go on", totals.stalled_purges);
}

void add_hiding(sql::Transaction& tx, const Database& database, const NamedEntity& named,
                EntityStatus& status) {
  const std::optional<Tombstone>& deletion = status.deletion;
  if (deletion ? !deletion->is_pending() : !named.is_requested) return;
  const config::Config installed =
      cascade::installed_config(database.store, database.control, database.catalog);
  const bool is_marked = deletion && deletion->stage == store::Stage::marked;
  const Hiding hiding = hiding_of(installed, database.catalog, *named.entity);
  status.is_hidden =
      is_hidden(tx, installed, database.catalog, *named.entity, named.key, is_marked);
  if (hiding.by.empty()) {
    status.hiding = hiding.advice;
  } else if (status.is_hidden == true) {
    status.hiding = "hidden by " + hiding.by;
  } else {
    status.hiding = is_marked ? hiding.by + " was not live, or could not be set: set it yourself"
                              : "the agent, or `sexton purge`, has yet to set " + hiding.by;
  }
}

}  // namespace

EntityStatus status_of(Database& database, const std::string& entity, const std::string& id) {
  const Installed installed(database);
  EntityStatus entity_status;
  database.read([&](sql::Transaction& tx) {
    const NamedEntity named = installed.look_up(tx, entity, id);
    entity_status = {entity, named.id, "active", named.exists};
    entity_status.holds = holds_on(tx, database.store, entity, named.row_key);
    entity_status.causes = named.causes;
    entity_status.version = entity_version(tx, database, {&named, 1});
    if (const Tombstone* tombstone = leading(named)) {
      entity_status.deletion = *tombstone;
      entity_status.is_dependent = !named.own || named.own->id != tombstone->id;
    } else if (named.is_requested) {
      const auto since = store::first_requested_at(tx, database.store, entity, named.id);
      entity_status.state = "pending";
      entity_status.wait = {"the agent, or `sexton purge`, to read its request",
                            since.value_or(tx.inspector().now())};
    } else if (named.past && (named.past->status == Status::restored || !named.exists)) {
      entity_status.deletion = named.past;
    }
    add_hiding(tx, database, named, entity_status);
    if (!entity_status.deletion) return;
    add_unordered(tx, database.store, *entity_status.deletion);
    const Status status = entity_status.deletion->status;
    entity_status.state = store::name_of(status == Status::restoring ? Status::pending : status);
    entity_status.wait =
        wait_with_targets(tx, database, *entity_status.deletion, tx.inspector().now());
  });
  return entity_status;
}

Overview overview_of(Database& database) {
  database.expect_installed();
  Overview view;
  database.read([&](sql::Transaction& tx) {
    view = {.control = database.control};
    const Instant now = tx.inspector().now();
    if (const store::Lease lease = store::read_lease(tx, database.store); lease.is_held(now))
      view.agent = lease.holder;
    view.holds = store::count_holds(tx, database.store);
    if (view.control.paused_at && view.control.paused_by == hourly_limit_operator) {
      view.alerts.emplace_back(
          "more deletions came within an hour than the cap allows: check them, and then run "
          "`sexton resume`");
    }
    if (store::guards_are_off(view.control)) view.alerts.emplace_back(guards_off_alert);
    view.new_requests = store::count_unread_requests(tx, database.store);
    view.rejected_requests = store::count_rejected_requests(tx, database.store);
    view.bad_requests = store::latest_rejected_requests(tx, database.store, entries_listed);
    add_deletions(tx, database, now, view);
    std::ranges::move(
        targets::alerts_of(database.config, store::read_backlog(tx, database.store), now),
        std::back_inserter(view.alerts));
  });
  return view;
}

}  // namespace sexton::erasure
