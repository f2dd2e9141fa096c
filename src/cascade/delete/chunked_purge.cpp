#include "cascade/delete/chunked_purge.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "cascade/delete/changing.h"
#include "cascade/delete/worker_pool.h"
#include "cascade/plan/statements.h"
#include "cascade/walk/tree_walk.h"
#include "store/transitions.h"

namespace sexton::cascade {
namespace {

using sql::Sql;
using Row = SpilledRowSet::Row;

constexpr std::int64_t rows_per_page = 20'000;

// Runs one kind of transaction of a chunked purge, and updates the deletion's tombstone in each.
class ChunkTask final : public BatchTask {
 public:
  using Body = std::function<Outcome(const Batch&, const sql::Rows&)>;

  ChunkTask(const BatchContext& work, const ChunkedPurge& chunked_purge, Body body,
            bool is_last = false)
      : store_(work.fence->store()),
        chunked_purge_(chunked_purge),
        body_(std::move(body)),
        is_last_(is_last) {}

  Outcome run(const Batch& given, const sql::Rows& candidates) override {
    store::Tombstones tombstones = lock(given.tx);
    if (tombstones.empty() || tombstones[0].status != store::Status::confirmed) return {};
    store::Tombstone& tombstone = tombstones[0];
    if (chunked_purge_.still_holds && !chunked_purge_.still_holds(given.tx)) {
      return {.staying = {{{"it no longer applies to these rows"}, candidates}}};
    }
    revision_ = tombstone.revision + 1;
    Batch batch = given;
    if (chunked_purge_.on_deleted) {
      batch.on_deleted = [&](const BatchRows& batch_rows,
                             const std::vector<std::uint32_t>& owners) {
        chunked_purge_.on_deleted(batch.tx, tombstone, batch_rows, owners);
      };
    }
    if (chunked_purge_.on_updating)
      batch.on_updating = [&](const Changing& rows) {
        chunked_purge_.on_updating(batch.tx, tombstone, rows);
      };
    Outcome outcome = body_(batch, candidates);
    add(tombstone.counts, outcome.counts);
    store::Transitions transitions(batch.tx, store_);
    transitions.apply(tombstone, store::input::ChunkDeleted{is_last_ && outcome.staying.empty()});
    transitions.save();
    return outcome;
  }

  bool took_effect(sql::Transaction& tx, const Outcome& /*outcome*/) override {
    const store::Tombstones tombstones = lock(tx);
    return !tombstones.empty() && tombstones[0].revision >= revision_;
  }

  void stay(const KeptRoots& staying) override { obstacle = staying.cause; }

  std::optional<Cause> obstacle;

 private:
  store::Tombstones lock(sql::Transaction& tx) const {
    return store::read_tombstones(tx, store_, {chunked_purge_.tombstone}, sql::Lock::wait);
  }

  const store::Store& store_;
  const ChunkedPurge& chunked_purge_;
  Body body_;
  bool is_last_;
  std::int64_t revision_ = 0;
};

// Rows that one step led to, each followed by the key that it referred to then.
class StepRows {
 public:
  StepRows(const Plan& plan, const Step& step, const SpilledRowSet::RowList& spilled)
      : step_(step),
        family_(plan.families[step.family]),
        width_(step.node ? family_.reference().size() : family_.identity.size()),
        rows_(width_ + step.key.size()) {
    const std::size_t stored = step.node ? plan.nodes[*step.node].columns.size() : width_;
    for (const Row& found_row : spilled) {
      sql::Rows own(stored);
      own.add_fingerprinted(found_row.values, stored);
      rows_.add(own, 0, 0, width_);
      rows_.add_fingerprinted(found_row.parent, step.key.size());
    }
  }

  const sql::Rows& rows() const { return rows_; }

  Outcome remove(const Batch& batch, const sql::Rows& candidates) const {
    // A row that stays would be found again, so it waits for the transaction that takes its parent.
    if (step_.node && batch.plan.nodes[*step_.node].redaction != nullptr) return {};
    Roots roots{.relation = step_.far().relation,
                .condition = still_linked(batch, candidates),
                .node = *step_.node};
    // Only the deletion's own root has expired or was requested, so keep rules apply to these rows.
    std::ranges::copy_if(batch.plan.nodes[roots.node].keep_rules,
                         std::back_inserter(roots.keep_rules),
                         [](const KeepRule* keep_rule) { return !keep_rule->outranks_roots(); });
    return delete_roots(batch, roots, candidates.columns(0, width_));
  }

  Outcome update(const Batch& batch, const sql::Rows& candidates, bool is_counted) const {
    const sql::Rows keys = candidates.columns(0, width_);
    batch.before_update({.rows = sql::match_own(step_.far().relation, family_.identity, keys),
                         .links = {step_.link},
                         .condition = still_linked(batch, candidates),
                         .lock = family_.lockable ? sql::Lock::wait : sql::Lock::none});
    const Sql update = statements::update(batch.dialect(), {step_.link}, family_.identity, keys,
                                          {{step_.link, parents(candidates)}});
    const std::int64_t rows =
        batch.tx.execute(Sql("{} AND {}", update, still_linked(batch, candidates)));
    Outcome outcome;
    TableCounts& counts = outcome.counts[family_.table->label];
    const bool redacts = step_.link->action == graph::Action::redact;
    if (is_counted) (redacts ? counts.redacted : counts.nullified) = rows;
    return outcome;
  }

 private:
  // Checked under each row's lock, so that one which has moved to another parent stays.
  Sql still_linked(const Batch& batch, const sql::Rows& candidates) const {
    return statements::linked(batch.dialect(), step_, parents(candidates));
  }

  sql::Rows parents(const sql::Rows& candidates) const {
    std::set<std::string> seen;
    sql::Rows keys(step_.key.size());
    for (std::size_t row = 0; row < candidates.size(); ++row) {
      if (!seen.insert(candidates.fingerprint(row, width_, keys.width())).second) continue;
      keys.add(candidates, row, width_, keys.width());
    }
    return keys;
  }

  const Step& step_;
  const Family& family_;
  std::size_t width_;
  sql::Rows rows_;
};

std::optional<Cause> first_obstacle(const TreeWalk& tree_walk) {
  if (tree_walk.obstacles().empty()) return std::nullopt;
  return Cause{tree_walk.obstacles().begin()->second};
}

class ChunkedPurger {
 public:
  ChunkedPurger(const BatchContext& work, sql::Connection& db, const ChunkedPurge& chunked_purge,
                std::optional<double> max_rate)
      : work_(work),
        db_(db),
        chunked_purge_(chunked_purge),
        worker_pool_(work, db, {}, 1),
        sizer_(aims_for(work.settings, max_rate)) {}

  std::optional<Cause> run() {
    std::optional<Cause> obstacle = run_rounds();
    work_.run_control.retry_while_locked([&] { return obstacle && obstacle->locked; },
                                         [&] { obstacle = run_rounds(); });
    if (obstacle && obstacle->too_large) {
      obstacle->text = fmt::format(
          "over {} of its rows form a cycle or hang from a shared row, and must go in one "
          "transaction: raise batch.max_tree",
          work_.settings.max_tree);
    }
    return obstacle;
  }

 private:
  // Repeats until the tree is gone or a round changes no row.
  std::optional<Cause> run_rounds() {
    while (true) {
      const std::int64_t before = total(work_.totals.counts);
      std::optional<Cause> obstacle = round();
      if (!obstacle || total(work_.totals.counts) <= before) return obstacle;
    }
  }

  std::optional<Cause> round() {
    TreeWalk tree_walk(work_.plan, db_, work_.run_control, chunked_purge_.root_keys);
    if (std::optional<Cause> obstacle = first_obstacle(tree_walk)) return obstacle;
    // A row that two links update counts under the first.
    const Sql is_repeat(
        "EXISTS (SELECT 1 FROM sexton_note o WHERE o.name = sexton_note.name"
        " AND o.kind = sexton_note.kind AND o.number < sexton_note.number)");
    for (const bool is_counted : {true, false}) {
      const Sql wanted("kind IN (4, 5) AND length(parent) > 0 AND {} AND {}{}",
                       SpilledRowSet::survives(), is_counted ? Sql("NOT ") : Sql(), is_repeat);
      for_each_step(tree_walk, wanted,
                    [&](const StepRows& step_rows, const Batch& batch, const sql::Rows& rows) {
                      return step_rows.update(batch, rows, is_counted);
                    });
    }
    for_each_step(tree_walk, Sql("kind = 0 AND via >= 0"), std::mem_fn(&StepRows::remove));
    ChunkTask rest(
        work_, chunked_purge_,
        [&](const Batch& batch, const sql::Rows&) {
          return delete_trees(batch, chunked_purge_.root_keys, 1);
        },
        true);
    sql::Rows one;
    one.add({});
    work_through(rest, one);
    return rest.obstacle;
  }

  void for_each_step(
      TreeWalk& tree_walk, const Sql& wanted,
      const std::function<Outcome(const StepRows&, const Batch&, const sql::Rows&)>& act) {
    for (std::int64_t last = std::numeric_limits<std::int64_t>::max();;) {
      SpilledRowSet::RowList page =
          tree_walk.spilled_rows().read(wanted, last, rows_per_page, true);
      if (page.empty()) return;
      last = page.back().number;
      for (const SpilledRowSet::RowList& spilled : split(std::move(page), &Row::via)) {
        const StepRows step_rows(work_.plan, tree_walk.step(spilled.front().via), spilled);
        ChunkTask chunk_task(work_, chunked_purge_, [&](const Batch& batch, const sql::Rows& rows) {
          return act(step_rows, batch, rows);
        });
        work_through(chunk_task, step_rows.rows());
      }
    }
  }

  void work_through(ChunkTask& chunk_task, const sql::Rows& rows) {
    worker_pool_.run(chunk_task, rows, sizer_);
    if (const auto why = work_.run_control.halted()) throw Halted(*why);
  }

  const BatchContext& work_;
  sql::Connection& db_;
  const ChunkedPurge& chunked_purge_;
  WorkerPool worker_pool_;
  BatchSizer sizer_;
};

}  // namespace

std::optional<Cause> check_large_tree(const BatchContext& work, sql::Connection& db,
                                      const std::vector<RootKeys>& root_keys) {
  if (!work.dry_run && !can_be_blocked(work.plan)) return std::nullopt;
  TreeWalk tree_walk(work.plan, db, work.run_control, root_keys);
  std::optional<Cause> obstacle = first_obstacle(tree_walk);
  if (!obstacle && work.dry_run) work.totals.add({.counts = tree_walk.counts(), .roots = 1}, {});
  return obstacle;
}

std::optional<Cause> delete_in_chunks(const BatchContext& work, sql::Connection& db,
                                      const ChunkedPurge& chunked_purge,
                                      std::optional<double> max_rate) {
  return ChunkedPurger(work, db, chunked_purge, max_rate).run();
}

}  // namespace sexton::cascade
