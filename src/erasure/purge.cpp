#include "erasure/purge.h"

#include <algorithm>

#include "cascade/delete/worker_pool.h"
#include "cascade/walk/batch_rows.h"
#include "cascade/walk/tree_walk.h"
#include "erasure/archives/removal.h"
#include "erasure/enqueue_deliveries.h"
#include "erasure/locked_deletions.h"
#include "erasure/marking.h"
#include "erasure/missing_rows.h"
#include "erasure/redacted_rows.h"
#include "erasure/repeats.h"
#include "erasure/shared_values.h"
#include "erasure/soft_deletes.h"
#include "sql/inspector.h"
#include "store/moves.h"

namespace sexton::erasure {
namespace {

using cascade::Cause;
using store::Stage;
using store::Status;
using store::Tombstone;
using store::Tombstones;

// A tree past these limits is deleted in chunks. Leaves are not read, so only `batch.max_tree`
// limits them.
constexpr std::int64_t most_rows_read = 100'000;
constexpr int most_levels_whole = 1000;

constexpr int most_checks_of_large_tree = 3;

// Entities' rows are interleaved, so each batch rewrites most of the same pages, and fewer batches
// are much quicker. On an idle server, a batch may take this many times its usual time.
constexpr int longer_when_idle = 4;
constexpr std::size_t fewest_for_longer_batches = 500;

bool may_start(const Run& run, const Tombstone& tombstone, Instant now, bool is_caught_up) {
  return protocol::may_start_purge(tombstone, now, run.database.config.stream.has_value(),
                                   is_caught_up);
}

// Checks, confirms and deletes whole trees in one transaction, so that a restore comes wholly
// before it or is refused.
class WholeTrees final : public cascade::BatchTask {
 public:
  explicit WholeTrees(Run& run)
      : run_(run),
        has_triggers_(
            std::ranges::any_of(run.model().plan.families, &cascade::Family::has_triggers)) {}

  cascade::Outcome run(const cascade::Batch& given, const sql::Rows& candidates) override {
    store::Ids ids;
    for (std::size_t row = 0; row < candidates.size(); ++row)
      ids.push_back(candidates.at(row, 0).integer());
    sole_writer.begin_batch(given.tx);
    if (ids.size() == 1 &&
        store::count_claims(given.tx, run_.store(), ids, most_rows_read) == most_rows_read)
      throw cascade::Overflow();
    store::Transitions transitions(given.tx, run_.store());
    Tombstones tombstones = transitions.lock(ids);
    const bool is_caught_up = run_.is_caught_up(given.tx);
    std::erase_if(tombstones, [&](const Tombstone& tombstone) {
      return !may_start(run_, tombstone, transitions.now(), is_caught_up);
    });

    const auto lost = find_lost_rows(given.tx, run_, tombstones, sql::Lock::wait);
    std::erase_if(tombstones,
                  [&](const Tombstone& tombstone) { return lost.contains(tombstone.id); });

    cascade::Batch batch = given;
    batch.max_rows_read = most_rows_read;
    batch.max_depth = most_levels_whole;
    batch.shares = true;
    batch.on_deleted = [&](const cascade::BatchRows& batch_rows,
                           const std::vector<std::uint32_t>& owners) {
      claim_deleted(batch.tx, run_, tombstones, batch_rows, owners);
      trees_that_fit =
          std::max<std::int64_t>(most_rows_read / 2 * std::ssize(ids) /
                                     std::max<std::int64_t>(std::int64_t(batch_rows.size()), 1),
                                 1);
    };
    batch.on_updating = [&](const cascade::Changing& changing) {
      enqueue_redacted(batch.tx, run_.store(), run_.model(), tombstones, changing);
    };
    cascade::Outcome outcome =
        cascade::delete_trees(batch, run_.model().root_keys_of(tombstones), tombstones.size());

    std::vector<bool> stays(tombstones.size());
    for (cascade::KeptRoots& each : outcome.staying) {
      const auto owner = std::size_t(each.roots.at(0, 0).integer());
      stays[owner] = true;
      each.roots = as_candidates({tombstones[owner].id});
    }
    for (const auto& [id, why] : lost) outcome.staying.push_back({{why}, as_candidates({id})});
    store::Ids gone;
    for (std::size_t owner = 0; owner < tombstones.size(); ++owner) {
      if (stays[owner]) continue;
      if (has_no_earlier_claims(tombstones[owner]) && !has_triggers_)
        sole_writer.add(tombstones[owner].id);
      add(tombstones[owner].counts, outcome.shares[owner]);
      transitions.apply(tombstones[owner], store::input::PurgeStarted{.is_whole = true});
      gone.push_back(tombstones[owner].id);
    }
    transitions.save();
    outcome.witnesses = as_candidates(gone);
    return outcome;
  }

  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override {
    const Tombstones tombstones = store::read_tombstones(
        tx, run_.store(), {outcome.witnesses.at(0, 0).integer()}, sql::Lock::wait);
    return tombstones.empty() || tombstones[0].stage == Stage::deleted;
  }

  void stay(const cascade::KeptRoots& staying) override {
    left[staying.roots.at(0, 0).integer()] = staying.cause;
  }

  static sql::Rows as_candidates(const store::Ids& ids) {
    sql::Rows rows;
    for (const std::int64_t id : ids) rows.add(sql::Value::integer(id).cell());
    return rows;
  }

  std::map<std::int64_t, Cause> left;
  SoleWriter sole_writer;
  std::int64_t trees_that_fit = most_rows_read;  // in memory, if they are like the last batch's

 private:
  static bool has_no_earlier_claims(const Tombstone& tombstone) {
    return tombstone.revision == 0 && !may_be_repeat(tombstone);
  }

  Run& run_;
  bool has_triggers_;  // the application's, which may add a row as late as the commit
};

// Purges deletions as whole trees first, and then in chunks those that prove too large.
class Purger {
 public:
  explicit Purger(Run& run)
      : run_(run), batch_task_(run), worker_pool_(run.work(), *run.database.db, {}, 1) {}

  SoleWriter run(const store::Ids& deletions) {
    store::Ids pending;
    Tombstones tombstones;
    run_.database.read([&](sql::Transaction& tx) {
      tombstones = store::read_tombstones(tx, run_.store(), deletions, sql::Lock::none);
    });
    restore_undone(run_, tombstones);
    for (const Tombstone& tombstone : tombstones) {
      if (tombstone.is_pending() && tombstone.protocol_state.phase != store::Phase::agreeing)
        pending.push_back(tombstone.id);
      if (tombstone.status == Status::confirmed && tombstone.stage != Stage::deleted)
        purge_confirmed(tombstone);
    }
    // One deletion may remove the rows that restrict another.
    for (std::size_t before = pending.size() + 1; pending.size() < before;) {
      before = pending.size();
      take(pending, run_.work().settings.size);
      pending = ids_left([](const Cause& cause) { return cause.may_lift; });
    }
    if (pending.size() > 1) take(pending, std::ssize(pending));

    std::map<std::int64_t, std::string> blocked;
    for (const auto& [id, cause] : batch_task_.left) {
      if (!cause.locked) blocked[id] = cause.text;
    }
    note_blocked(run_, blocked);
    note_locked(run_, ids_left([](const Cause& cause) { return cause.locked; }));
    return std::move(batch_task_.sole_writer);
  }

 private:
  store::Ids ids_left(bool (*wanted)(const Cause&)) const {
    store::Ids ids;
    for (const auto& [id, cause] : batch_task_.left) {
      if (wanted(cause)) ids.push_back(id);
    }
    return ids;
  }

  void take(const store::Ids& ids, std::optional<std::int64_t> batch_size) {
    take_whole(ids, batch_size);
    const auto locked = [&] { return ids_left([](const Cause& cause) { return cause.locked; }); };
    run_.run_control().retry_while_locked([&] { return !locked().empty(); },
                                          [&] { take_whole(locked(), batch_size); });
    for (const std::int64_t id : ids_left([](const Cause& cause) { return cause.too_large; })) {
      batch_task_.left.erase(id);
      take_large(id);
    }
  }

  bool may_lengthen_batches() const {
    const config::Config& config = run_.database.config;
    return !config.batch.time && !config.throttle.max_lag && !run_.max_rate() &&
           !run_.store().dialect().traits().single_writer;
  }

  void take_whole(const store::Ids& ids, std::optional<std::int64_t> batch_size) {
    for (const std::int64_t id : ids) batch_task_.left.erase(id);
    config::Batch settings = run_.work().settings;
    settings.size = batch_size;
    cascade::BatchSizer sizer(cascade::aims_for(settings, run_.max_rate()));
    run_.run_control().set_activity("purging");
    const sql::Rows candidates = WholeTrees::as_candidates(ids);
    cascade::Pacer pacer(run_.run_control(), {.may_shorten_batches = true});
    const bool may_lengthen = ids.size() >= fewest_for_longer_batches && may_lengthen_batches();
    for (std::size_t first = 0; first < ids.size();) {
      if (may_lengthen) {
        const bool is_busy = pacer.pace(*run_.database.db).is_gentle;
        sizer.set_time(settings.time.value_or(Duration()) * (is_busy ? 1 : longer_when_idle));
      }
      const std::int64_t size =
          batch_size.value_or(std::min(sizer.size(), batch_task_.trees_that_fit));
      const std::size_t count = std::min(std::size_t(size), ids.size() - first);
      worker_pool_.run(batch_task_, candidates.slice(first, count), sizer);
      if (run_.run_control().halted()) break;
      first += count;
    }
    if (const auto why = run_.run_control().halted()) throw cascade::Halted(*why);
  }

  void take_large(std::int64_t id) {
    for (int check = 0; check < most_checks_of_large_tree; ++check) {
      if (try_large(id)) return;
    }
    batch_task_.left[id] = {
        .text = "its tree changed each time that it was checked, so a later purge tries again"};
  }

  // Its rows are claimed first, so that confirming it freezes them all at once. Until then, the
  // guards let a new row refer to them. Returns false if that may have outdated the check.
  bool try_large(std::int64_t id) {
    Tombstones tombstones;
    bool has_changed = false;
    const auto read = [&](sql::Transaction& tx) {
      tombstones = store::read_tombstones(tx, run_.store(), {id}, sql::Lock::none);
      has_changed = has_moves(tx, id);
    };
    run_.database.read(read);
    if (!tombstones.empty() && (tombstones[0].stage == Stage::recorded || has_changed)) {
      mark(run_, {id}, true);
      run_.database.read(read);
    }
    if (tombstones.empty()) return true;
    const std::int64_t revision = tombstones[0].revision;
    if (const auto obstacle = cascade::check_large_tree(run_.work(), *run_.database.db,
                                                        run_.model().root_keys_of(tombstones))) {
      batch_task_.left[id] = {.text = obstacle->text,
                              .may_lift = run_.model().plan.blocks_can_lift};
      return true;
    }
    run_.batch([&](sql::Transaction& tx) {
      store::Transitions transitions(tx, run_.store());
      tombstones = transitions.lock({id});
      has_changed = false;
      for (Tombstone& each : tombstones) {
        if (!may_start(run_, each, transitions.now(), run_.is_caught_up(tx)) ||
            !find_lost_rows(tx, run_, {each}, sql::Lock::wait).empty())
          continue;
        // Another run's marking forgets the moves, but changes the revision.
        has_changed = has_moves(tx, id) ||
                      (each.revision != revision && cascade::can_be_blocked(run_.model().plan));
        if (!has_changed) transitions.apply(each, store::input::PurgeStarted());
      }
      transitions.save();
      return Counts();
    });
    if (!tombstones.empty() && tombstones[0].status == Status::confirmed)
      purge_confirmed(tombstones[0]);
    return !has_changed;
  }

  // A move matters only to a tree that can be blocked.
  bool has_moves(sql::Transaction& tx, std::int64_t id) const {
    return cascade::can_be_blocked(run_.model().plan) &&
           !store::with_moves(tx, run_.store(), {id}).empty();
  }

  void purge_confirmed(const Tombstone& tombstone) {
    run_.run_control().set_activity("purging " + tombstone.name());
    cascade::ChunkedPurge chunked_purge{tombstone.id, run_.model().root_keys_of({tombstone})};
    std::map<std::int64_t, std::string> lost;
    chunked_purge.still_holds = [&](sql::Transaction& tx) {
      lost = find_lost_rows(tx, run_, {tombstone}, sql::Lock::wait);
      return lost.empty();
    };
    if (const auto cause = purge_in_chunks(run_, chunked_purge)) {
      batch_task_.left[tombstone.id] = {.text = lost.empty() ? cause->text : lost.at(tombstone.id),
                                        .locked = cause->locked};
    }
  }

  Run& run_;
  WholeTrees batch_task_;
  cascade::WorkerPool worker_pool_;
};

}  // namespace

void claim_deleted(sql::Transaction& tx, const Run& run, std::span<const Tombstone> tombstones,
                   const cascade::BatchRows& batch_rows, const std::vector<std::uint32_t>& owners,
                   bool is_early) {
  const Model& model = run.model();
  store::Claims claims;
  for (const ClaimPointAtNode& each : model.points_at_nodes) {
    const ClaimPoint& point = *each.point;
    if (!point.is_kept && !(is_early ? point.is_claimed() : point.is_guarded())) continue;
    const auto ids = batch_rows.ids(each.node);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::uint32_t owner = owners[ids[row]];
      if (owner == cascade::no_owner || batch_rows.is_absent(ids[row])) continue;
      const Tombstone& tombstone = tombstones[tombstones.size() == 1 ? 0 : owner];
      auto claim =
          each.claim(model.plan.nodes[each.node], batch_rows.rows(each.node), row, tombstone);
      const bool is_root =
          claim && claim->entity_type == tombstone.entity_type && claim->key == tombstone.key;
      if (claim && is_early) claim->revision = store::Claim::last_revision;
      if (claim && !is_root) claims.push_back(std::move(*claim));
    }
  }
  drop_shared_values(tx, model, claims);
  store::save_claims(tx, run.store(), claims,
                     is_early ? store::Names{"revision", "mark"} : store::Names());
  claim_redacted(tx, run.store(), model, tombstones, batch_rows, owners);
  enqueue_purged(tx, run.store(), model, tombstones, batch_rows, owners);
}

SoleWriter purge(Run& run, const store::Ids& deletions) {
  return Purger(run).run(with_on_erase(run, deletions));
}

std::optional<Cause> purge_in_chunks(Run& run, cascade::ChunkedPurge chunked_purge) {
  chunked_purge.on_deleted = [&](sql::Transaction& tx, const Tombstone& tombstone,
                                 const cascade::BatchRows& batch_rows,
                                 const std::vector<std::uint32_t>& owners) {
    claim_deleted(tx, run, {&tombstone, 1}, batch_rows, owners);
  };
  chunked_purge.on_updating = [&](sql::Transaction& tx, const Tombstone& tombstone,
                                  const cascade::Changing& changing) {
    enqueue_redacted(tx, run.store(), run.model(), {&tombstone, 1}, changing);
  };
  return cascade::delete_in_chunks(run.work(), *run.database.db, chunked_purge, run.max_rate());
}

void note_blocked(Run& run, const std::map<std::int64_t, std::string>& causes) {
  if (causes.empty()) return;
  store::Ids ids;
  for (const auto& [id, cause] : causes) ids.push_back(id);
  Tombstones tombstones;
  run.batch([&](sql::Transaction& tx) {
    store::AuditLog log = run.database.audit_log(tx);
    store::Transitions transitions = run.database.transitions(tx, log);
    tombstones = transitions.lock(ids);
    std::erase_if(tombstones, [](const Tombstone& tombstone) {
      return !tombstone.is_pending() && tombstone.status != Status::confirmed;
    });
    for (Tombstone& tombstone : tombstones)
      transitions.apply(tombstone, store::input::Obstructed{causes.at(tombstone.id)});
    transitions.save();
    return Counts();
  });
  for (const Tombstone& tombstone : tombstones)
    run.summary.blocked.push_back({tombstone.name(), causes.at(tombstone.id)});
}

std::map<std::int64_t, std::string> find_obstacles(Run& run, Tombstones tombstones,
                                                   Counts* counts) {
  std::map<std::int64_t, std::string> obstacles;
  run.database.read([&](sql::Transaction& tx) {
    obstacles = find_lost_rows(tx, run, tombstones, sql::Lock::none);
  });
  while (true) {
    cascade::TreeWalk tree_walk(run.model().plan, *run.database.db, run.run_control(),
                                run.model().root_keys_of(tombstones));
    for (const auto& [owner, cause] : tree_walk.obstacles())
      obstacles[tombstones[owner].id] = cause;
    // A deletion that is blocked removes no row that restricts another.
    if (std::erase_if(tombstones,
                      [&](const Tombstone& each) { return obstacles.contains(each.id); }) > 0)
      continue;
    if (counts != nullptr) add(*counts, tree_walk.counts());
    return obstacles;
  }
}

}  // namespace sexton::erasure
