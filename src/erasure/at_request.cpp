#include "erasure/at_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cascade/delete/worker_pool.h"
#include "cascade/plan/statements.h"
#include "config/snapshot.h"
#include "erasure/archives/plan.h"
#include "erasure/enqueue_deliveries.h"
#include "erasure/missing_rows.h"
#include "erasure/purge.h"
#include "erasure/release.h"
#include "erasure/remaining_rows.h"
#include "store/moves.h"

namespace sexton::erasure {
namespace {

using store::Tombstone;
using store::Tombstones;

// Deletes the rows that one link leads to from some claimed rows. A candidate is the index of a
// claim, followed by a row's identity. Each candidate is the root of a tree of its own.
class EarlyTrees final : public cascade::BatchTask {
 public:
  EarlyTrees(Run& run, const cascade::Step& step, const ClaimPoint& point,
             const store::Claims& parents)
      : run_(run), step_(step), point_(point), parents_(parents) {
    own_.from = own_.to = {step.far().relation, run.model().plan.families[step.family].identity};
  }

  cascade::Outcome run(const cascade::Batch& given, const sql::Rows& candidates) override {
    store::AuditLog log = run_.database.audit_log(given.tx);
    store::Transitions transitions = run_.database.transitions(given.tx, log);
    std::map<std::int64_t, Tombstone> deletions = lock_deletions(given.tx, transitions, candidates);
    std::vector<std::uint32_t> taken = still_claimed(given.tx, deletions, candidates);
    if (taken.empty()) return {};
    const sql::Rows rows = candidates.pick(taken);
    Tombstones owners;
    for (std::size_t row = 0; row < rows.size(); ++row)
      owners.push_back(deletions.at(parent_of(rows, row).deletion));

    cascade::Outcome outcome = remove(given, rows, owners);
    for (cascade::KeptRoots& each : outcome.staying)
      each.roots = rows.slice(std::size_t(each.roots.at(0, 0).integer()), 1);
    std::map<std::int64_t, Counts> shares;
    for (std::size_t owner = 0; owner < owners.size(); ++owner)
      add(shares[owners[owner].id], outcome.shares[owner]);
    for (const auto& [id, share] : shares) {
      if (total(share) == 0) continue;
      Tombstone& tombstone = deletions.at(id);
      transitions.add_counts(tombstone, share);
      log.add({"deleted at request", tombstone.entity_type, tombstone.entity_id, tombstone.event_id,
               tombstone.intent.operator_id, tombstone.intent.reason, store::counts_text(share)});
      witness_ = {id, total(tombstone.counts)};
    }
    transitions.save();
    return outcome;
  }

  bool took_effect(sql::Transaction& tx, const cascade::Outcome& /*outcome*/) override {
    const Tombstones now =
        store::read_tombstones(tx, run_.store(), {witness_.first}, sql::Lock::wait);
    return !now.empty() && total(now[0].counts) >= witness_.second;
  }

  void stay(const cascade::KeptRoots& staying) override {
    left[parent_of(staying.roots, 0).deletion] = staying.cause;
  }

  std::map<std::int64_t, cascade::Cause> left;

 private:
  const store::Claim& parent_of(const sql::Rows& candidates, std::size_t row) const {
    return parents_.at(candidates.at(row, 0).integer());
  }

  std::map<std::int64_t, Tombstone> lock_deletions(sql::Transaction& tx,
                                                   const store::Transitions& transitions,
                                                   const sql::Rows& candidates) const {
    store::Ids ids;
    for (std::size_t row = 0; row < candidates.size(); ++row)
      ids.push_back(parent_of(candidates, row).deletion);
    const Tombstones locked = transitions.lock(ids);
    const auto lost = find_lost_rows(tx, run_, locked, sql::Lock::wait);
    std::map<std::int64_t, Tombstone> pending;
    for (const Tombstone& each : locked) {
      if (each.is_pending() && !lost.contains(each.id)) pending.emplace(each.id, each);
    }
    return pending;
  }

  // A dependent may have moved to a living parent since it was claimed. The marking that follows a
  // move comes here again.
  std::vector<std::uint32_t> still_claimed(sql::Transaction& tx,
                                           const std::map<std::int64_t, Tombstone>& deletions,
                                           const sql::Rows& candidates) const {
    store::Ids ids;
    for (const auto& [id, tombstone] : deletions) ids.push_back(id);
    const store::Ids moved = store::with_moves(tx, run_.store(), ids);
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < candidates.size(); ++row) {
      const store::Claim& parent = parent_of(candidates, row);
      const auto deletion = deletions.find(parent.deletion);
      if (deletion == deletions.end()) continue;
      if (parent.is_root || (parent.revision == deletion->second.revision &&
                             std::ranges::count(moved, parent.deletion) == 0)) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  // The link is checked again under each row's lock.
  cascade::Outcome remove(const cascade::Batch& given, const sql::Rows& rows,
                          const Tombstones& owners) const {
    const Model& model = run_.model();
    std::set<std::int64_t> seen;
    store::Claims parents;
    cascade::Step own{.link = &own_, .family = step_.family};
    cascade::RootKeys root_keys{.node = step_.node.value_or(0),
                                .step = &own,
                                .keys = rows.columns(1, rows.width() - 1),
                                .skips_absent = true};
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      if (seen.insert(rows.at(row, 0).integer()).second) parents.push_back(parent_of(rows, row));
      root_keys.owners.push_back(row);
      if (const auto tenant = model.tenant_to_check(owners[row])) root_keys.tenants[row] = *tenant;
    }
    const sql::Rows parent_keys = keys_of(point_, parents);
    own.unfinished = cascade::statements::linked(given.dialect(), step_, parent_keys);
    cascade::Batch batch = given;
    batch.shares = true;
    batch.on_deleted = [&](const cascade::BatchRows& batch_rows,
                           const std::vector<std::uint32_t>& row_owners) {
      claim_deleted(batch.tx, run_, owners, batch_rows, row_owners, true);
    };
    batch.on_updating = [&](const cascade::Changing& changing) {
      enqueue_redacted(batch.tx, run_.store(), model, owners, changing);
    };
    return cascade::delete_trees(batch, {root_keys}, owners.size());
  }

  Run& run_;
  const cascade::Step& step_;
  const ClaimPoint& point_;
  const store::Claims& parents_;
  graph::Link own_;                                // from a row's identity to itself
  std::pair<std::int64_t, std::int64_t> witness_;  // a deletion, and its rows after the commit
};

std::map<const graph::Link*, const cascade::Step*> steps_at_request(const cascade::Plan& plan) {
  std::map<const graph::Link*, const cascade::Step*> steps;
  for (const cascade::Node& node : plan.nodes) {
    for (const cascade::Step& step : node.steps) {
      if (step.link->at_request) steps.emplace(step.link, &step);
    }
  }
  return steps;
}

// Returns by id the deletions that are pending, and whose archives all say what an erasure does.
std::map<std::int64_t, Tombstone> ready_to_lose_rows(Run& run, const store::Ids& deletions) {
  Tombstones tombstones;
  run.database.read([&](sql::Transaction& tx) {
    tombstones = store::read_tombstones(tx, run.store(), deletions, sql::Lock::none);
  });
  std::map<std::string, bool> is_ready;
  std::map<std::int64_t, Tombstone> ready;
  for (const Tombstone& each : tombstones) {
    const auto [entry, is_new] = is_ready.try_emplace(each.entity_type);
    if (is_new) entry->second = !missing_on_erase(run.database, run.model(), each.entity_type);
    if (each.is_pending() && entry->second) ready.emplace(each.id, each);
  }
  return ready;
}

}  // namespace

store::Ids delete_at_request(Run& run, const store::Ids& deletions) {
  const Model& model = run.model();
  const auto steps = steps_at_request(model.plan);
  if (steps.empty()) return {};
  const std::map<std::int64_t, Tombstone> ready = ready_to_lose_rows(run, deletions);
  store::Ids ids;
  for (const auto& [id, tombstone] : ready) ids.push_back(id);
  cascade::PagedReader paged_reader(*run.database.db, run.run_control());
  cascade::WorkerPool worker_pool(run.work(), *run.database.db, {}, 1);
  cascade::BatchSizer sizer(cascade::aims_for(run.work().settings, run.max_rate()));
  std::set<std::int64_t> locked;
  const auto follow = [&](const cascade::Step& step, const ClaimPoint& point,
                          const store::Claims& parents) {
    EarlyTrees task(run, step, point, parents);
    const sql::Columns& identity = model.plan.families[step.family].identity;
    paged_reader.follow(step, keys_of(point, parents), identity, identity, [&](const auto& rows) {
      paged_reader.rest();
      worker_pool.run(task, rows, sizer);
      if (const auto why = run.run_control().halted()) throw cascade::Halted(*why);
      return true;
    });
    for (const auto& [id, cause] : task.left) {
      if (cause.locked) locked.insert(id);
      if (cause.locked) continue;
      run.summary.warnings.push_back(fmt::format("{} keeps rows of {} for now: {}",
                                                 ready.at(id).name(), step.far().table().label,
                                                 cause.text));
    }
  };
  for_each_page(paged_reader, run.store(), ids, [&](const store::Claims& page) {
    for (const auto& [point, claims] : by_point(model, page)) {
      for (const auto& [link, step] : steps) {
        if (graph::point_id(link->to) == point->id) follow(*step, *point, claims);
      }
    }
  });
  return {locked.begin(), locked.end()};
}

void retry_at_request(sql::Transaction& tx, const Database& database) {
  const config::Config installed = config::from_snapshot(database.control.graph);
  if (std::ranges::any_of(installed.links, &config::Link::at_request))
    store::ask_to_mark_again(tx, database.store);
}

std::vector<std::string> describe_losses(const Tombstones& tombstones) {
  Counts counts;
  for (const Tombstone& each : tombstones) add(counts, each.counts);
  std::vector<std::string> lines;
  for (const auto& [table, rows] : counts) {
    if (rows.total() == 0) continue;
    lines.push_back(
        fmt::format("{} of {} {} at the request (`at: request`), and will not come back",
                    rows.total() == 1 ? "1 row" : fmt::format("{} rows", rows.total()), table,
                    rows.deleted == rows.total() ? "went" : "went or changed"));
  }
  return lines;
}

}  // namespace sexton::erasure
