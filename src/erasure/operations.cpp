#include "erasure/operations.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/ids.h"
#include "cascade/walk/tree_walk.h"
#include "erasure/archives/plan.h"
#include "erasure/archives/removal.h"
#include "erasure/caveats.h"
#include "erasure/entity_version.h"
#include "erasure/finish_purge.h"
#include "erasure/late_search.h"
#include "erasure/marking.h"
#include "erasure/missing_rows.h"
#include "erasure/purge.h"
#include "erasure/requests.h"
#include "erasure/restore.h"
#include "erasure/send_deliveries.h"
#include "store/deletion_queries.h"

namespace sexton::erasure {
namespace {

constexpr std::size_t ids_named = 5;
constexpr std::int64_t due_at_once = 4000;

void check_size(const Run& run, const Counts& counts) {
  const std::optional<std::int64_t> most = run.limits.max_rows;
  if (!most || total(counts) <= *most) return;
  throw Error(
      ErrorKind::refused,
      fmt::format("this job would change {} rows, more than --max-rows {}", total(counts), *most),
      "nothing was changed; look at it with --dry-run, or raise the limit");
}

// Calls `take` with the deletions that are due, a page at a time.
void for_each_due(Run& run, bool unagreed_too,
                  const std::function<void(const store::Tombstones&)>& take) {
  for (std::int64_t last = 0;;) {
    store::Tombstones due;
    run.database.read([&](sql::Transaction& tx) {
      due = store::find_due(tx, run.store(), last, due_at_once, unagreed_too);
    });
    if (due.empty()) return;
    last = due.back().id;
    take(due);
  }
}

}  // namespace

Erasure::Erasure(Run& run, EraseCommand command)
    : run_(run),
      command_(std::move(command)),
      entity_(entity_named(run.entities(), command_.entity)),
      request_id_(command_.request_id.empty() ? random_uuid() : command_.request_id) {
  expect_on_erase(run.database, run.model(), entity_.name());
  command_.missing_ok |= entity_.key.table().is_remote;
  for (std::string& id : command_.ids) id = qualify(command_.intent.tenant_id, id);
  Database& database = run.database;
  database.read([&](sql::Transaction& tx) {
    named_entities_ =
        look_up(tx, database.is_installed() ? &database.store : nullptr, entity_, command_.ids);
    drop_repeats(named_entities_);
    if (run.summary.dry_run && database.is_installed())
      version_ = entity_version(tx, database, named_entities_);
  });
  check_owner();
  check_ids();
  check_rows();
  check_trees();
  std::ranges::copy(unreadable_values(run, entity_), std::back_inserter(run.summary.warnings));
}

// While the tombstone guards its ID, whatever refers to another service's purged entity is late.
void Erasure::check_owner() const {
  const auto is_purged = [](const NamedEntity& named) {
    return named.own && named.own->status == store::Status::purged && !named.exists &&
           !named.own->is_id_reused;
  };
  if (entity_.is_owned() || run_.summary.dry_run || std::ranges::all_of(named_entities_, is_purged))
    return;
  throw Error(ErrorKind::refused, fmt::format("another service owns entity {}", entity_.name()),
              "erase it there, and the deletion will reach this service");
}

void Erasure::check_ids() const {
  const std::int64_t cap = run_.database.config.max_entities;
  if (std::ssize(named_entities_) > cap) {
    throw Error(ErrorKind::refused,
                fmt::format("that is {} entities, and one command may erase {}",
                            named_entities_.size(), cap),
                "check the list; then split it, or raise erase.max_entities in the config");
  }
  std::vector<std::string> unknown;
  for (const NamedEntity& named : named_entities_) {
    if (named.own && named.own->status == store::Status::restoring) {
      throw Error(ErrorKind::refused, named.name() + " is half restored",
                  "run `sexton restore` again first");
    }
    named.expect_tenant();
    if (named.has_wrong_tenant) {
      throw Error(ErrorKind::refused,
                  fmt::format("there is no {}: that ID is not this tenant's", named.name()),
                  "nothing was changed; check --tenant");
    }
    if (!named.is_known()) unknown.push_back(describe_id(named.id));
  }
  if (unknown.empty() || command_.missing_ok) return;
  const std::size_t more = unknown.size() - std::min(unknown.size(), ids_named);
  unknown.resize(unknown.size() - more);
  throw Error(ErrorKind::refused,
              fmt::format("there is no {} {}{}", entity_.name(), fmt::join(unknown, ", "),
                          more > 0 ? fmt::format(", nor {} more of those named", more) : ""),
              "nothing was changed; with --missing-ok, such an ID is tombstoned and what refers to "
              "it is removed");
}

void Erasure::check_rows() const {
  if (!command_.purge || command_.missing_ok) return;
  store::Tombstones tombstones;
  for (const NamedEntity& named : named_entities_) {
    if (named.own && !named.exists) tombstones.push_back(*named.own);
  }
  if (tombstones.empty()) return;
  run_.database.read([&](sql::Transaction& tx) {
    const auto lost = find_lost_rows(tx, run_, tombstones, sql::Lock::none);
    for (const store::Tombstone& tombstone : tombstones) {
      if (!lost.contains(tombstone.id)) continue;
      throw Error(ErrorKind::refused,
                  fmt::format("{} cannot be purged: {}", tombstone.name(), lost.at(tombstone.id)),
                  "nothing was changed");
    }
  });
}

void Erasure::check_trees() {
  const Model& model = run_.model();
  const bool needs_counts = run_.summary.dry_run || run_.limits.max_rows;
  if (!needs_counts && !cascade::can_be_blocked(model.plan)) return;
  store::Tombstones tombstones;
  for (const NamedEntity& named : named_entities_) {
    // `restrict` cannot block the deletion of a row that has gone already.
    const bool has_gone = !named.exists && named.is_known();
    store::Tombstone& tombstone = tombstones.emplace_back();
    tombstone.entity_type = entity_.name();
    tombstone.entity_id = named.id;
    tombstone.source = has_gone ? store::Source::capture : store::Source::command;
    tombstone.key = named.key;
    tombstone.intent = command_.intent;
  }
  run_.run_control().set_activity("checking");
  const std::vector<cascade::RootKeys> root_keys = model.root_keys_of(tombstones);
  cascade::TreeWalk tree_walk(model.plan, *run_.database.db, run_.run_control(), root_keys);
  if (const auto& obstacles = tree_walk.obstacles(); !obstacles.empty()) {
    run_.summary.blocked.clear();
    for (const auto& [owner, cause] : obstacles)
      run_.summary.blocked.push_back({tombstones[owner].name(), cause});
    const UnfinishedDeletion& first = run_.summary.blocked.front();
    std::string message = fmt::format("{} cannot be erased: {}", first.name, first.cause);
    for (const std::string& cause : tree_walk.causes()) {
      if (cause != first.cause)
        message +=
            fmt::format("\n{}: {}", obstacles.size() == 1 ? "also" : "also in this list", cause);
    }
    throw Error(ErrorKind::refused, message,
                obstacles.size() == 1
                    ? "nothing was changed"
                    : fmt::format("nor can {} more; nothing was changed", obstacles.size() - 1));
  }
  check_size(run_, tree_walk.counts());
  if (!run_.summary.dry_run) return;
  run_.summary.tables = tree_walk.counts();
  if (!command_.purge) add(run_.summary.tables, count_marks(run_, root_keys));
}

void Erasure::record() {
  std::vector<std::string> names;
  for (const NamedEntity& named : named_entities_) names.push_back(named.id);
  store::Ids& ids = deletions_;
  std::int64_t recorded = 0;
  run_.urgent([&](sql::Transaction& tx) {
    TombstoneWriter writer(run_, tx);
    ids.clear();
    if (!command_.request_id.empty() &&
        !store::find_by_request(tx, run_.store(), request_id_, 1).empty()) {
      return Counts();
    }
    const TombstoneWriter::Options options{command_.source, request_id_,        command_.intent, {},
                                           command_.purge,  command_.missing_ok};
    const std::vector<NamedEntity> current = look_up(tx, &run_.store(), entity_, names);
    if (command_.seen.is_given())
      command_.seen.expect(entity_version(tx, run_.database, current), describe_any(current));
    for (const NamedEntity& named : current) {
      if (named.has_wrong_tenant) continue;
      if (const auto id = writer.add(named, options)) ids.push_back(*id);
    }
    recorded = std::max(recorded, writer.save());
    return Counts();
  });
  run_.summary.requested += recorded;
  std::ranges::sort(ids);
}

void Erasure::run() {
  record();
  if (command_.purge) revisit_archives(run_, named_entities_);
  continue_purge();
  if (!command_.purge || run_.summary.purged < std::ssize(deletions_)) mark(run_, deletions_);
  send_to_targets();
}

store::Tombstones Erasure::read_tombstones() {
  store::Tombstones tombstones;
  run_.database.read([&](sql::Transaction& tx) {
    tombstones = store::read_tombstones(tx, run_.store(), deletions_, sql::Lock::none);
  });
  return tombstones;
}

void Erasure::send_to_targets() {
  if (!config::targets_of(run_.database.config).empty()) start_deliveries(run_, read_tombstones());
}

// `finish_purges` has already waited for the deletions whose purge has started.
void Erasure::await_targets() {
  if (config::targets_of(run_.database.config).empty()) return;
  store::Tombstones tombstones = read_tombstones();
  std::erase_if(tombstones,
                [](const store::Tombstone& tombstone) { return !tombstone.is_pending(); });
  await_deliveries(run_, tombstones, run_.run_control().now() + command_.patience);
}

void Erasure::continue_purge() {
  if (!command_.purge) return;
  finish_purges(run_, deletions_, command_.patience, purge(run_, deletions_));
}

std::int64_t preview_purge(Run& run) {
  std::int64_t deletions = 0;
  Counts counts;
  for_each_due(run, true, [&](const store::Tombstones& due) {
    deletions += std::ssize(due);
    std::set<std::string> types;
    for (const store::Tombstone& tombstone : due) types.insert(tombstone.entity_type);
    for (const std::string& type : types) expect_on_erase(run.database, run.model(), type);
    if (!run.summary.dry_run && !run.limits.max_rows) return;
    const std::map<std::int64_t, std::string> obstacles = find_obstacles(run, due, &counts);
    for (const store::Tombstone& tombstone : due) {
      if (!run.summary.dry_run || !obstacles.contains(tombstone.id)) continue;
      run.summary.blocked.push_back({tombstone.name(), obstacles.at(tombstone.id)});
    }
  });
  check_size(run, counts);
  if (run.summary.dry_run) run.summary.tables = counts;
  return deletions;
}

void do_ready_work(Run& run, Duration patience, bool retry) {
  // Requests have a tombstone only now, and the stream may have made others due.
  const bool has_news = run.summary.requested > 0 || run.database.config.stream;
  if (run.limits.max_rows && has_news) preview_purge(run);
  if (retry) run.attempt([&] { finish_restores(run); });
  run.attempt([&] { search_for_late_rows(run, patience); });
  for_each_due(run, false, [&](store::Tombstones due) {
    std::erase_if(due, [&](const store::Tombstone& tombstone) {
      return !retry &&
             (tombstone.status != store::Status::pending || tombstone.note == store::locked_note);
    });
    SoleWriter sole_writer;
    run.attempt([&] { sole_writer = purge(run, store::ids_of(due)); });
    run.attempt([&] { finish_purges(run, store::ids_of(due), patience, sole_writer); });
  });
  run.attempt([&] { mark_unmarked(run, retry); });
  deliver(run);
}

}  // namespace sexton::erasure
