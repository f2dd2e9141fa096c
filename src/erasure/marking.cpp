#include "erasure/marking.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "cascade/delete/batch_sizer.h"
#include "cascade/plan/statements.h"
#include "cascade/walk/tree_walk.h"
#include "erasure/at_request.h"
#include "erasure/enqueue_deliveries.h"
#include "erasure/locked_deletions.h"
#include "erasure/missing_rows.h"
#include "erasure/release.h"
#include "erasure/shared_values.h"
#include "erasure/soft_deletes.h"
#include "sql/inspector.h"
#include "store/deletion_queries.h"
#include "store/moves.h"

namespace sexton::erasure {
namespace {

using cascade::SpilledRowSet;
using sql::Sql;
using store::Claims;
using store::Tombstones;

constexpr std::size_t deletions_at_once = 1000;
constexpr std::int64_t most_rows_at_once = 10'000;

// Claims and marks the rows of some deletions. While a tombstone's revision is unchanged, no other
// run has marked, restored or purged it.
class Marker {
 public:
  Marker(Run& run, bool claims_only)
      : run_(run),
        model_(run.model()),
        store_(run.store()),
        claims_only_(claims_only),
        sizer_(cascade::aims_for(run.work().settings, run.max_rate())) {}

  // Returns the deletions that are not marked yet, because some of their rows are locked.
  store::Ids run(const store::Ids& ids) {
    begin(ids);
    restore_undone(run_, tombstones_);
    if (tombstones_.empty()) return {};
    const auto is_claimed = [&](std::size_t family) {
      return std::ranges::any_of(model_.points_at_nodes, [&](const ClaimPointAtNode& each) {
        return each.step.family == family && each.point->is_claimed();
      });
    };
    const auto walk_by = [&](const cascade::Plan& plan) {
      return cascade::TreeWalk(plan, *run_.database.db, run_.run_control(),
                               model_.root_keys_of(tombstones_), is_claimed);
    };
    cascade::TreeWalk tree_walk = walk_by(model_.plan);
    const SharedValues shared(run_, tree_walk);
    if (shared.empty()) {
      claim_all(tree_walk, shared);
    } else {
      const cascade::Plan narrowed = shared.narrowed_plan();
      cascade::TreeWalk rest = walk_by(narrowed);
      claim_all(rest, shared);
    }
    release_unseen();
    if (!claims_only_) {
      for (const std::int64_t id : delete_at_request(run_, store::ids_of(tombstones_)))
        locked_.insert(id);
    }
    end();
    return {locked_.begin(), locked_.end()};
  }

 private:
  void claim_all(cascade::TreeWalk& tree_walk, const SharedValues& shared) {
    for (std::int64_t last = 0;;) {
      const SpilledRowSet::RowList page =
          tree_walk.spilled_rows().read(SpilledRowSet::is_of(SpilledRowSet::Kind::to_delete), last,
                                        std::min(sizer_.size(), most_rows_at_once));
      if (page.empty()) break;
      last = page.back().number;
      Duration started{};
      run_.batch([&](sql::Transaction& tx) {
        started = run_.run_control().now();
        return claim(tx, tree_walk, shared, page);
      });
      sizer_.finished(std::ssize(page), std::ssize(page), run_.run_control().now() - started);
    }
  }

  void begin(const store::Ids& ids) {
    run_.batch([&](sql::Transaction& tx) {
      store::Transitions transitions(tx, store_);
      tombstones_ = transitions.lock(ids);
      std::erase_if(tombstones_,
                    [](const store::Tombstone& tombstone) { return !tombstone.is_pending(); });
      for (store::Tombstone& tombstone : tombstones_)
        transitions.apply(tombstone, store::input::MarkingStarted());
      transitions.save();
      store::forget_moves(tx, store_, ids);
      return Counts();
    });
  }

  // Locks those of `ids` that are still this run's to mark.
  Tombstones lock(sql::Transaction& tx, const store::Ids& ids) const {
    Tombstones locked = store::read_tombstones(tx, store_, ids, sql::Lock::wait);
    std::erase_if(locked, [&](const store::Tombstone& tombstone) {
      return std::ranges::lower_bound(tombstones_, tombstone.id, {}, &store::Tombstone::id)
                 ->revision != tombstone.revision;
    });
    return locked;
  }

  // A row that has taken a missing row's key may be someone else's, so its tree is left as it is.
  store::Ids lock_unless_taken(sql::Transaction& tx, const store::Ids& ids) const {
    const Tombstones locked = lock(tx, ids);
    const std::set<std::int64_t> taken = find_taken_keys(tx, run_, locked, sql::Lock::none);
    store::Ids rest = store::ids_of(locked);
    std::erase_if(rest, [&](std::int64_t id) { return taken.contains(id); });
    return rest;
  }

  Counts claim(sql::Transaction& tx, const cascade::TreeWalk& tree_walk, const SharedValues& shared,
               SpilledRowSet::RowList page) {
    store::Ids ids;
    for (const SpilledRowSet::Row& row : page) ids.push_back(tombstones_[row.owner].id);
    ids = lock_unless_taken(tx, ids);
    std::erase_if(page, [&](const auto& row) {
      return !std::ranges::binary_search(ids, tombstones_[row.owner].id);
    });
    Claims claims;
    for (const SpilledRowSet::RowList& spilled :
         cascade::split(std::move(page), &SpilledRowSet::Row::node)) {
      const sql::Rows rows = tree_walk.rows_of(spilled);
      for (const ClaimPointAtNode& each : model_.points_at_nodes) {
        if (each.node != std::size_t(spilled[0].node) || !each.point->is_claimed()) continue;
        for (std::size_t row = 0; row < rows.size(); ++row) {
          const auto claim =
              each.claim(model_.plan.nodes[each.node], rows, row, tombstones_[spilled[row].owner]);
          if (claim && !shared.contains(*claim)) claims.push_back(*claim);
        }
      }
    }
    Counts counts;
    for (auto& [point, some] : by_point(model_, claims)) {
      enqueue_marked(tx, store_, model_, *point, some);
      if (point->mark && !claims_only_)
        counts[point->end().table().family().label].marked += set_marks(tx, *point, some);
      store::save_claims(tx, store_, some, {"revision"});
    }
    return counts;
  }

  // Saves the claims whose rows it marks, and takes them from `claims`.
  std::int64_t set_marks(sql::Transaction& tx, const ClaimPoint& point, Claims& claims) {
    const sql::Rows rows = lock_marks(tx, model_, point, keys_of(point, claims), sql::Lock::skip);
    if (rows.size() < claims.size()) note_skipped(tx, point, claims, rows);
    const Instant now = tx.inspector().now();
    std::set<std::string> seen;
    std::map<std::int64_t, Claims> by_undo;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      store::Claim& claim = claims.at(rows.at(row, 0).integer());
      if (is_applications_own(point, claim)) continue;
      if (rows.at(row, 1).integer() == 0 || !seen.insert(claim.row_key).second) continue;
      claim.mark = point.mark->undo(now, rows.at(row, 2).integer() == 1);
      by_undo[*claim.mark].push_back(claim);
    }
    std::erase_if(claims, [](const store::Claim& claim) { return claim.mark.has_value(); });
    std::int64_t marked = 0;
    for (const auto& [undo, some] : by_undo) {
      marked += write_marks(tx, point, keys_of(point, some), point.mark->set(undo),
                            point.mark->is_clear());
      store::save_claims(tx, store_, some, {"revision", "mark"});
    }
    return marked;
  }

  // If the mark of such a row is clear, the application has just undone its soft delete.
  bool is_applications_own(const ClaimPoint& point, const store::Claim& claim) const {
    const store::Tombstone& tombstone =
        *std::ranges::lower_bound(tombstones_, claim.deletion, {}, &store::Tombstone::id);
    return tombstone.source == store::Source::mark && point.entity != nullptr &&
           point.entity->name() == tombstone.entity_type && claim.key == tombstone.key;
  }

  void note_skipped(sql::Transaction& tx, const ClaimPoint& point, const Claims& claims,
                    const sql::Rows& locked) {
    const std::vector<std::int64_t> numbers = store::numbers_in(locked);
    const std::set<std::int64_t> ours(numbers.begin(), numbers.end());
    for (const std::int64_t present : store::numbers_in(
             lock_marks(tx, model_, point, keys_of(point, claims), sql::Lock::none))) {
      if (!ours.contains(present)) locked_.insert(claims.at(present).deletion);
    }
  }

  // Releases the claims that this marking did not renew. A first marking has no older claims, and
  // under drift a row may still belong to the deletion by a link that is stale.
  void release_unseen() {
    std::map<std::int64_t, store::Ids> by_revision;
    for (const store::Tombstone& tombstone : tombstones_) {
      if (tombstone.revision > 1 && !run_.drift().stopped.contains(tombstone.entity_type))
        by_revision[tombstone.revision].push_back(tombstone.id);
    }
    for (const auto& entry : by_revision) {
      const Sql is_unseen =
          sql::any_of({store::is_stale_claim(entry.first), store::is_early_claim()});
      for (std::optional<store::Claim> last;;) {
        Claims page;
        Claims unseen;
        run_.batch([&](sql::Transaction& tx) {
          page = store::claims_of(tx, store_, lock_unless_taken(tx, entry.second), last,
                                  most_rows_at_once, is_unseen);
          unseen = without_gone_early(tx, page);
          return release(tx, store_, model_, unseen);
        });
        if (!unseen.empty()) warn_of_lost_documents(run_, entry.second);
        if (std::ssize(page) < most_rows_at_once) break;
        last = page.back();
      }
    }
  }

  // The claim on a row that went at the request stays, unless a new row has taken its key while no
  // guard worked.
  Claims without_gone_early(sql::Transaction& tx, const Claims& claims) const {
    Claims rest;
    Claims early;
    for (const store::Claim& claim : claims)
      (claim.revision == store::Claim::last_revision ? early : rest).push_back(claim);
    for (const auto& [point, some] : by_point(model_, early)) {
      if (point->end().table().is_remote) continue;
      const std::vector<std::int64_t> present =
          store::numbers_in(tx.query(cascade::statements::follow(
              tx.dialect(), *model_.root_keys_at(*point).step, keys_of(*point, some),
              point->end().columns, std::numeric_limits<std::int32_t>::max(), sql::Lock::none)));
      for (const std::int64_t index : std::set(present.begin(), present.end()))
        rest.push_back(some.at(index));
    }
    return rest;
  }

  void end() {
    run_.batch([&](sql::Transaction& tx) {
      Tombstones tombstones = lock(tx, store::ids_of(tombstones_));
      enqueue_marked_absent(tx, store_, model_, tombstones);
      if (claims_only_) return Counts();
      store::Transitions transitions(tx, store_);
      for (store::Tombstone& each : tombstones) {
        if (!locked_.contains(each.id)) transitions.apply(each, store::input::MarkingEnded());
      }
      transitions.save();
      return Counts();
    });
  }

  Run& run_;
  const Model& model_;
  const store::Store& store_;
  bool claims_only_;
  cascade::BatchSizer sizer_;
  Tombstones tombstones_;  // by rising id
  std::set<std::int64_t> locked_;
};

// A constraint or a trigger may refuse one deletion's marks. That must not hold up the others, and
// its own rows are still claimed, guarded and purged.
void mark_some(Run& run, std::span<const std::int64_t> ids, bool claims_only) {
  try {
    store::Ids locked = Marker(run, claims_only).run({ids.begin(), ids.end()});
    run.run_control().retry_while_locked([&] { return !locked.empty(); },
                                         [&] { locked = Marker(run, claims_only).run(locked); });
    note_locked(run, locked);
  } catch (const sql::Failure& failure) {
    if (!failure.is_refusal() || claims_only) throw;
    if (ids.size() > 1) {
      mark_some(run, ids.first(ids.size() / 2), false);
      mark_some(run, ids.subspan(ids.size() / 2), false);
      return;
    }
    mark_some(run, ids, true);
    delete_at_request(run, {ids[0]});
    const std::string why = fmt::format("the database refused a mark: {}", failure.what());
    run.batch([&](sql::Transaction& tx) {
      store::Transitions transitions(tx, run.store());
      transitions.apply_to({ids[0]}, store::input::MarkingEnded{why});
      transitions.save();
      return Counts();
    });
    run.summary.warnings.push_back(why);
  }
}

}  // namespace

void mark(Run& run, const store::Ids& deletions, bool claims_only) {
  run.run_control().set_activity("marking");
  store::in_parts(deletions, deletions_at_once,
                  [&](auto part) { mark_some(run, part, claims_only); });
}

void mark_unmarked(Run& run, bool locked_too) {
  for (std::int64_t last = 0;;) {
    store::Ids ids;
    run.database.read([&](sql::Transaction& tx) {
      ids = store::find_unmarked(tx, run.store(), last, deletions_at_once, locked_too);
    });
    if (ids.empty()) return;
    mark(run, ids);
    last = ids.back();
  }
}

Counts count_marks(Run& run, const std::vector<cascade::RootKeys>& root_keys) {
  const Model& model = run.model();
  Counts counts;
  if (std::ranges::none_of(model.points,
                           [](const ClaimPoint& point) { return point.mark.has_value(); }))
    return counts;
  cascade::TreeWalk tree_walk(
      model.plan, *run.database.db, run.run_control(), root_keys, [&](std::size_t family) {
        return std::ranges::any_of(model.points_at_nodes, [&](const ClaimPointAtNode& each) {
          return each.step.family == family && each.point->mark;
        });
      });
  cascade::PagedReader paged_reader(*run.database.db, run.run_control());
  for (const ClaimPointAtNode& each : model.points_at_nodes) {
    const ClaimPoint& point = *each.point;
    if (!point.mark) continue;
    const Sql first_visits("{} AND node = {} AND {}",
                           SpilledRowSet::is_of(SpilledRowSet::Kind::to_delete),
                           Sql::number(each.node), SpilledRowSet::is_first_visit());
    for (std::int64_t last = 0;;) {
      const SpilledRowSet::RowList spilled =
          tree_walk.spilled_rows().read(first_visits, last, most_rows_at_once);
      if (spilled.empty()) break;
      last = spilled.back().number;
      const sql::Rows rows = tree_walk.rows_of(spilled);
      sql::Rows keys(each.step.key.size());
      for (std::size_t row = 0; row < rows.size(); ++row) {
        for (const std::size_t column : each.step.key) keys.add(rows.at(row, column));
      }
      const Sql wanted("{} AND {}",
                       cascade::statements::linked(paged_reader.dialect(), each.step, keys),
                       point.mark->is_clear());
      counts[point.end().table().family().label].marked +=
          paged_reader
              .query(cascade::statements::count(paged_reader.dialect(), point.end().relation,
                                                wanted, most_rows_at_once))
              .at(0, 0)
              .integer();
    }
  }
  return counts;
}

}  // namespace sexton::erasure
