#include "erasure/finish_purge.h"

#include <algorithm>
#include <set>

#include "base/backoff.h"
#include "erasure/archives/removal.h"
#include "erasure/enqueue_deliveries.h"
#include "erasure/purge.h"
#include "erasure/release.h"
#include "erasure/remaining_rows.h"
#include "erasure/repeats.h"

namespace sexton::erasure {
namespace {

using namespace std::chrono_literals;
using store::Status;
using store::Tombstone;
using store::Tombstones;

// Guards stop all later writers, so a second round is rare, and a tenth means that something else
// keeps adding rows.
constexpr int most_rounds = 10;

constexpr std::size_t deletions_finished_at_once = 5000;
constexpr Backoff writer_backoff{5ms, 1s};

// Takes one group of deletions through the steps of `finish_purges`.
class PurgeFinisher {
 public:
  PurgeFinisher(Run& run, Duration deadline, SoleWriter& sole_writer)
      : run_(run),
        sole_writer_(sole_writer),
        store_(run.store()),
        open_transactions_(store_.open_transactions()),
        deadline_(deadline) {}

  void run(store::Ids ids) {
    for (int rounds = 0; !ids.empty() && rounds < most_rounds; ++rounds) {
      run_.database.read([&](sql::Transaction& tx) {
        tombstones_ = store::read_tombstones(tx, store_, ids, sql::Lock::none);
      });
      std::erase_if(tombstones_, [](const Tombstone& tombstone) {
        return tombstone.status != Status::confirmed || tombstone.stage != store::Stage::deleted;
      });
      if (rounds == 0) inherit_claims(run_, tombstones_);
      leave_stopped();
      if (run_.database.config.guards && !tombstones_.empty()) wait_for_open_writers();
      if (tombstones_.empty()) return;
      ids = delete_late_rows();
      close();
    }
    std::map<std::int64_t, std::string> stalled;
    for (const std::int64_t id : ids) stalled[id] = "each sweep still finds rows that refer to it";
    note_blocked(run_, stalled);
  }

 private:
  // Drift may hide late rows, so such a deletion cannot be called purged.
  void leave_stopped() {
    const std::map<std::string, std::string>& stopped = run_.drift().stopped;
    std::map<std::int64_t, std::string> causes;
    std::erase_if(tombstones_, [&](const Tombstone& each) {
      if (stopped.contains(each.entity_type)) causes[each.id] = stopped.at(each.entity_type);
      return causes.contains(each.id);
    });
    note_blocked(run_, causes);
  }

  // Waits for the transactions that were open. Leaves in `tombstones_` those that wait no longer.
  void wait_for_open_writers() {
    if (std::ranges::any_of(tombstones_,
                            [](const Tombstone& tombstone) { return !tombstone.awaited; })) {
      sql::OpenWriters now;
      run_.database.write([&](sql::Transaction& tx) { now = open_transactions_.open_writers(tx); });
      for (Tombstone& tombstone : tombstones_) tombstone.awaited = tombstone.awaited.value_or(now);
    }
    const auto is_waiting = [](const Tombstone& tombstone) { return !tombstone.awaited->empty(); };
    for (Duration wait = writer_backoff.first; std::ranges::any_of(tombstones_, is_waiting);
         wait = writer_backoff.after(wait)) {
      look_at_open_writers();
      cascade::RunControl& run_control = run_.run_control();
      const auto waiting = std::ranges::find_if(tombstones_, is_waiting);
      if (waiting == tombstones_.end() || run_control.now() >= deadline_ || run_control.halted())
        break;
      run_control.wait(
          wait, wait < writer_backoff.longest ? "" : "waiting for " + describe(*waiting->awaited));
    }
    Tombstones waiting;
    std::ranges::copy_if(tombstones_, std::back_inserter(waiting), is_waiting);
    std::erase_if(tombstones_, is_waiting);
    if (!waiting.empty()) note_waiting(waiting);
  }

  void look_at_open_writers() {
    std::map<sql::OpenWriters, sql::OpenWriters> left;
    run_.database.write([&](sql::Transaction& tx) {
      left.clear();
      for (const Tombstone& tombstone : tombstones_) {
        if (tombstone.awaited->empty() || left.contains(*tombstone.awaited)) continue;
        left[*tombstone.awaited] = open_transactions_.still_open(tx, *tombstone.awaited);
      }
    });
    for (Tombstone& tombstone : tombstones_) tombstone.awaited = left[*tombstone.awaited];
  }

  std::string describe(const sql::OpenWriters& open_writers) {
    std::string text;
    run_.database.read(
        [&](sql::Transaction& tx) { text = open_transactions_.describe(tx, open_writers); });
    return text;
  }

  // Locks those that no other run has changed since they were read.
  static Tombstones lock_unchanged(const store::Transitions& transitions, const Tombstones& read) {
    Tombstones locked = transitions.lock(store::ids_of(read));
    std::erase_if(locked, [&](const Tombstone& each) {
      return each.revision != with_id(read, each.id).revision || each.status != Status::confirmed;
    });
    return locked;
  }

  static const Tombstone& with_id(const Tombstones& tombstones, std::int64_t id) {
    return *std::ranges::lower_bound(tombstones, id, {}, &Tombstone::id);
  }

  void note_waiting(const Tombstones& waiting) {
    std::map<sql::OpenWriters, std::string> notes;
    for (const Tombstone& tombstone : waiting) {
      std::string& note = notes[*tombstone.awaited];
      if (note.empty()) note = "the end of " + describe(*tombstone.awaited);
      run_.summary.waiting.push_back({tombstone.name(), note});
    }
    run_.urgent([&](sql::Transaction& tx) {
      store::Transitions transitions(tx, store_);
      for (Tombstone& each : lock_unchanged(transitions, waiting)) {
        const sql::OpenWriters& writers = *with_id(waiting, each.id).awaited;
        transitions.apply(each, store::input::WritersAwaited{writers, notes.at(writers)});
      }
      transitions.save();
      return Counts();
    });
  }

  // Whether a row with this key can only be the entity, put back by a late writer. Where a row can
  // take the key with no guard's knowledge, it may be someone else's.
  bool is_revival(const store::Claim& claim) const {
    const graph::Entity* entity = run_.model().point(claim.target)->entity;
    return (claim.is_root || claim.is_redacted()) && entity != nullptr &&
           !entity->key_changes_unseen;
  }

  // Deletes the rows that late writers have added, and returns the deletions that had any. Those,
  // and any that stall, are taken out of `tombstones_`.
  store::Ids delete_late_rows() {
    run_.run_control().set_activity("sweeping");
    std::set<std::int64_t> with_late_rows;
    std::map<std::int64_t, std::string> stalled;
    cascade::PagedReader paged_reader(*run_.database.db, run_.run_control());
    with_survivors_.clear();
    const store::Ids ids = sole_writer_.needing_search(run_.database, store::ids_of(tombstones_));
    if (ids.empty()) return {};
    for_each_page(paged_reader, store_, ids, [&](const store::Claims& page) {
      const RemainingRows found = find_remaining_rows(paged_reader, run_.model(), page);
      std::map<std::int64_t, store::Claims> hits;
      for (const store::Claim& claim : found.referred) hits[claim.deletion].push_back(claim);
      for (const store::Claim& claim : found.alive) {
        // A redacted row can be alive and referred to at once.
        if (is_revival(claim) && !(claim.is_redacted() && hits.contains(claim.deletion)))
          hits[claim.deletion].push_back(claim);
        if (!claim.is_root) with_survivors_.insert(claim.deletion);
      }
      if (!hits.empty()) paged_reader.rest();
      for (const auto& [deletion, claims] : hits) {
        with_late_rows.insert(deletion);
        if (const auto cause = delete_late_rows_of(deletion, claims))
          stalled[deletion] = cause->text;
      }
    });
    paged_reader.rest();
    std::erase_if(tombstones_, [&](const Tombstone& tombstone) {
      return with_late_rows.contains(tombstone.id);
    });
    note_blocked(run_, stalled);
    std::erase_if(with_late_rows, [&](std::int64_t id) { return stalled.contains(id); });
    return {with_late_rows.begin(), with_late_rows.end()};
  }

  // A new row that is given one of these keys deletes its claim. Locking the claims keeps that row,
  // and so its dependents, from appearing in the middle of a transaction.
  std::optional<cascade::Cause> delete_late_rows_of(std::int64_t deletion,
                                                    const store::Claims& claims) {
    const Model& model = run_.model();
    cascade::ChunkedPurge chunked_purge{deletion};
    for (const store::Claim& claim : claims) {
      const ClaimPoint& point = *model.point(claim.target);
      const bool take_rows = is_revival(claim);
      const StartRows if_redacted = take_rows ? StartRows::unredacted : StartRows::none;
      cascade::RootKeys root_keys =
          model.root_keys_at(point, claim.is_redacted() ? if_redacted : StartRows::all);
      if (chunked_purge.root_keys.empty() ||
          chunked_purge.root_keys.back().step != root_keys.step ||
          chunked_purge.root_keys.back().take_rows != take_rows) {
        chunked_purge.root_keys.emplace_back(std::move(root_keys)).take_rows = take_rows;
      }
      chunked_purge.root_keys.back().keys.add_fingerprinted(claim.key, point.end().columns.size());
      chunked_purge.root_keys.back().owners.push_back(0);
    }
    run_.database.read([&](sql::Transaction& tx) {
      for (const store::Tombstone& each :
           store::read_tombstones(tx, store_, {deletion}, sql::Lock::none)) {
        if (auto tenant = model.tenant_to_check(each))
          chunked_purge.root_keys.at(0).tenants[0] = *tenant;
      }
    });
    bool claims_stand = true;
    chunked_purge.still_holds = [&](sql::Transaction& tx) {
      for (const auto& [point, some] : by_point(model, claims)) {
        std::vector<std::string> keys;
        for (const store::Claim& claim : some) keys.push_back(claim.row_key);
        const store::Claims locked = store::claims_on(tx, store_, point->id, keys, sql::Lock::wait);
        claims_stand &=
            std::ranges::count(locked, deletion, &store::Claim::deletion) == std::ssize(some);
      }
      return claims_stand;
    };
    const std::optional<cascade::Cause> cause = purge_in_chunks(run_, chunked_purge);
    return claims_stand ? cause : std::nullopt;
  }

  // Rows that are still there had moved to a living parent.
  void release_survivors() {
    store::Ids ids = store::ids_of(tombstones_);
    std::erase_if(ids, [&](std::int64_t id) { return !with_survivors_.contains(id); });
    if (ids.empty()) return;
    cascade::PagedReader paged_reader(*run_.database.db, run_.run_control());
    for_each_page(paged_reader, store_, ids, [&](const store::Claims& page) {
      store::Claims alive = find_remaining_rows(paged_reader, run_.model(), page).alive;
      std::erase_if(alive,
                    [](const store::Claim& claim) { return claim.is_root || claim.is_redacted(); });
      paged_reader.rest();
      run_.batch([&](sql::Transaction& tx) { return release(tx, store_, run_.model(), alive); });
    });
    warn_of_lost_documents(run_, ids);
  }

  // Leaves in `tombstones_` those that have no delivery queued. Whatever queues another for one of
  // them raises its revision.
  void await_targets() {
    const store::Ids held = await_deliveries(run_, tombstones_, deadline_);
    std::erase_if(tombstones_, [&](const Tombstone& tombstone) {
      return std::ranges::binary_search(held, tombstone.id);
    });
  }

  // A reader such as a backup tool may never end, so the deletions do not wait for it.
  void wipe_files() {
    if (run_.database.db->wipe_deleted()) return;
    run_.summary.warnings.emplace_back(
        "another connection keeps old copies of the erased rows in the database's files; when its "
        "transaction has ended, run `PRAGMA wal_checkpoint(TRUNCATE)`, as a running agent does");
  }

  void close() {
    if (tombstones_.empty()) return;
    release_survivors();
    purge_archives(run_, tombstones_);
    await_targets();
    if (tombstones_.empty()) return;
    wipe_files();
    std::int64_t purged = 0;
    run_.batch([&](sql::Transaction& tx) {
      store::AuditLog log = run_.database.audit_log(tx);
      store::Transitions transitions = run_.database.transitions(tx, log);
      Tombstones locked = lock_unchanged(transitions, tombstones_);
      for (Tombstone& each : locked) {
        transitions.apply(each, store::input::PurgeFinished{run_.database.config.tombstone_ttl},
                          {store::counts_text(each.counts)});
      }
      transitions.save();
      purged = std::max<std::int64_t>(purged, std::ssize(locked));
      return Counts();
    });
    run_.summary.purged += purged;
  }

  Run& run_;
  SoleWriter& sole_writer_;
  const store::Store& store_;
  const sql::OpenTransactions& open_transactions_;
  Duration deadline_;
  Tombstones tombstones_;  // by rising id
  std::set<std::int64_t> with_survivors_;
};

}  // namespace

void finish_purges(Run& run, const store::Ids& deletions, Duration patience,
                   SoleWriter sole_writer) {
  const Duration deadline = run.run_control().now() + patience;
  store::in_parts(deletions, deletions_finished_at_once, [&](auto part) {
    PurgeFinisher(run, deadline, sole_writer).run({part.begin(), part.end()});
  });
}

}  // namespace sexton::erasure
