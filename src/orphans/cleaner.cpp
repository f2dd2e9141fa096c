#include "orphans/cleaner.h"

#include <fmt/core.h>

#include <utility>

#include "archive/archive.h"
#include "cascade/delete/worker_pool.h"
#include "cascade/plan/rehearsal.h"
#include "cascade/walk/paged_reader.h"
#include "erasure/expiry/installation.h"
#include "erasure/named_entities.h"
#include "graph/entity_key.h"
#include "orphans/clean_up_batch.h"
#include "targets/retention_deliveries.h"

namespace sexton::orphans {
namespace {

constexpr std::size_t parents_at_once = 10'000;

// Longer than most transactions of an application.
constexpr Duration wait_for_locked_rows = std::chrono::seconds(1);

std::unique_ptr<IdSource> open_fresh_id_source(const ScannedLink& scanned_link,
                                               const erasure::Database& database) {
  std::unique_ptr<IdSource> opened = open_id_source(scanned_link, database.config);
  const std::optional<Instant> as_of = opened ? opened->as_of() : std::nullopt;
  if (as_of && *as_of + life_of_answer < database.env.clock.now()) {
    throw Error(ErrorKind::refused,
                fmt::format("{}: the list of IDs is over a day old, so a parent may have come back",
                            scanned_link.label),
                "export it again");
  }
  return opened;
}

// The link counts as `delete`, so that a hold on a parent also protects the rows that refer to it.
graph::Graph protected_graph(const Links& links, const ScannedLink& scanned_link) {
  graph::Graph graph = links.graph;
  graph.links.emplace_back(*scanned_link.link).action = graph::Action::remove;
  return graph;
}

}  // namespace

class Cleaner::State {
 public:
  State(erasure::Run& run, const Links& links, const ScannedLink& scanned_link, Cleaned& cleaned)
      : database_(run.database),
        scanned_link_(scanned_link),
        cleaned_(cleaned),
        dry_run_(run.summary.dry_run),
        max_rate_(run.max_rate()),
        id_source_(open_fresh_id_source(scanned_link, database_)),
        protection_(*database_.db, database_.config, database_.catalog,
                    protected_graph(links, scanned_link),
                    {.roots = {scanned_link.from().relation},
                     .own = database_.own_store(),
                     .lease = database_.env.lease,
                     .dry_run = dry_run_,
                     .open_hold_feed = database_.env.open_hold_feed}),
        installation_(erasure::Installation::open(*database_.db, database_.config,
                                                  database_.catalog, database_.own_store())),
        recheck_(database_.store, scanned_link, !dry_run_),
        own_{.from = scanned_link.from(), .to = scanned_link.from()},
        plan_(make_plan(links)),
        counted_rows_(plan_, dry_run_),
        work_{plan_,           run.run_control(),
              counted_rows_,   totals_,
              archiver_.get(), run.work().settings,
              dry_run_,        dry_run_ ? nullptr : &protection_.fence()},
        worker_pool_(work_, *database_.db, database_.env.connect, 1),
        sizer_(cascade::aims_for(work_.settings, max_rate_)) {}

  std::vector<std::string> effects() const {
    return cascade::show_effects(database_.db->dialect(), plan_, plan_.roots[0]);
  }

  std::size_t preferred_size() const {
    return std::min(std::size_t(sizer_.size()) * 4, parents_at_once);
  }

  std::string clean(std::int64_t task, const store::Findings& findings) {
    CleanUpTask batch_task(work_, database_.store, scanned_link_, recheck_, task);
    if (!dry_run_) batch_task.publisher = installation_->purge_state->publisher;
    batch_task.sets_aside =
        deletes() && erasure::LargeTreePurge::can_take(scanned_link_.from().table());
    why_.clear();
    try {
      if (batch_task.sets_aside && !dry_run_ && !has_resumed_) delete_large_trees(batch_task);
      store::in_parts(findings, parents_at_once,
                      [&](auto part) { clean_some(batch_task, {part.begin(), part.end()}); });
    } catch (...) {
      take_totals();
      throw;
    }
    take_totals();
    return why_;
  }

 private:
  bool deletes() const { return scanned_link_.link->action == graph::Action::remove; }

  // Retention policies keep no rows here, as in an erasure. Updating a row does not cascade.
  cascade::Plan make_plan(const Links& links) {
    if (!scanned_link_.fault.empty()) throw scanned_link_.link->place.error(scanned_link_.fault);
    const cascade::Roots roots{scanned_link_.link->place,
                               scanned_link_.from().relation,
                               scanned_link_.condition,
                               {&recheck_}};
    cascade::PlanBuilder builder(deletes() ? links.graph : no_links_, {roots},
                                 protection_.keep_rules(), database_.db->dialect().traits());
    builder.take_only_given_roots();
    if (!deletes()) builder.keep_foreign_key_checks();
    archiver_ = prepare_deletes(builder);
    return builder.finish();
  }

  std::unique_ptr<cascade::Archiver> prepare_deletes(cascade::PlanBuilder& builder) {
    if (!deletes())
      return targets::plan_deliveries(nullptr, database_.config, database_.catalog, builder,
                                      &database_.store, dry_run_);
    if (!dry_run_) installation_->plan_announcements(database_.catalog, builder);
    auto archiver = targets::plan_deliveries(
        archive::plan_archive(*database_.db, database_.config, database_.catalog, builder,
                              dry_run_),
        database_.config, database_.catalog, builder, &database_.store, dry_run_);
    builder.rehearse(*database_.db, dry_run_);
    return archiver;
  }

  void clean_some(CleanUpTask& batch_task, store::Findings findings) {
    if (id_source_) {
      for (store::Finding& each : findings) each.parent_state = store::ParentState::unknown;
      id_source_->judge(findings);
    }
    const bool is_remote = scanned_link_.entity != nullptr;
    sql::Rows keys(scanned_link_.from().columns.size());
    recheck_.parents.clear();
    for (const store::Finding& each : findings) {
      if (!store::is_gone(each.parent_state)) continue;
      recheck_.parents.insert(each.key);
      is_remote ? graph::add_key(*scanned_link_.entity, each.key, keys)
                : keys.add_fingerprinted(each.key, keys.width());
    }
    const cascade::Family& family = plan_.family_of(plan_.nodes[plan_.roots[0].node]);
    const cascade::Step step{.link = is_remote ? scanned_link_.link : &own_,
                             .unfinished = scanned_link_.condition};
    cascade::PagedReader paged_reader(*database_.db, work_.run_control);
    paged_reader.follow(step, keys, family.identity, family.reference(),
                        [&](const sql::Rows& rows) {
                          paged_reader.rest();
                          run(batch_task, rows.columns(1, rows.width() - 1));
                          return true;
                        });
    for (const store::Finding& each : findings) {
      if (const auto doubt = recheck_.doubted.extract(each.key)) block(doubt.mapped(), each.rows);
    }
  }

  void run(CleanUpTask& batch_task, const sql::Rows& wave) {
    worker_pool_.run(batch_task, wave, sizer_);
    if (totals_.locked) {
      work_.run_control.wait(wait_for_locked_rows, "");
      cascade::BatchSizer own = sizer_;
      worker_pool_.run(batch_task, *std::exchange(totals_.locked, {}), own);
    }
    if (const auto halt = work_.run_control.halted()) throw cascade::Halted(*halt);
    if (totals_.locked)
      block(cascade::locked_by_others().text, std::ssize(*std::exchange(totals_.locked, {})));
    if (!batch_task.oversized.empty()) delete_large_trees(batch_task);
  }

  // Each large tree's tombstone gets its counts as they commit. The task gets them after the last
  // chunk.
  void delete_large_trees(CleanUpTask& batch_task) {
    erasure::LargeTreePurge large_trees(work_, *database_.db, {plan_.roots[0], batch_task.reason()},
                                        *installation_->purge_state, max_rate_);
    if (!dry_run_ && !std::exchange(has_resumed_, true)) {
      take_totals();
      large_trees.resume();
      if (total(totals_.counts) > 0)
        database_.write([&](sql::Transaction& tx) { batch_task.count(tx, totals_.counts, 1); });
    }
    for (const cascade::KeptRoots& root : std::exchange(batch_task.oversized, {})) {
      take_totals();
      const std::optional<cascade::Cause> cause = large_trees.take(root.roots);
      if (cause) block(cause->text, 1);
      totals_.roots = !cause && total(totals_.counts) > 0 ? 1 : 0;
      if (dry_run_) continue;
      database_.write(
          [&](sql::Transaction& tx) { batch_task.count(tx, totals_.counts, totals_.roots); });
    }
    if (!dry_run_)
      std::ranges::copy(large_trees.close_tombstones(), std::back_inserter(cleaned_.warnings));
  }

  void block(const std::string& cause, std::int64_t rows) {
    cleaned_.blocked[cause] += rows;
    why_ = "some rows stay: " + cause;
  }

  void take_totals() {
    add(cleaned_.tables, std::exchange(totals_.counts, {}));
    cleaned_.rows += std::exchange(totals_.roots, 0);
    for (const auto& [cause, held] : std::exchange(totals_.blocked, {})) block(cause, held.roots);
  }

  erasure::Database& database_;
  const ScannedLink& scanned_link_;
  Cleaned& cleaned_;
  bool dry_run_;
  std::optional<double> max_rate_;
  std::unique_ptr<IdSource> id_source_;
  cascade::Protection protection_;
  std::unique_ptr<erasure::Installation> installation_;
  Recheck recheck_;
  graph::Link own_;  // leads from a finding's key to the rows that it was read from
  graph::Graph no_links_;
  std::unique_ptr<cascade::Archiver> archiver_;  // set by make_plan
  const cascade::Plan plan_;
  cascade::CountedRows counted_rows_;
  cascade::RunTotals totals_;
  cascade::BatchContext work_;
  cascade::WorkerPool worker_pool_;
  cascade::BatchSizer sizer_;
  bool has_resumed_ = false;  // the large trees that an earlier run left half deleted
  std::string why_;
};

std::int64_t Cleaned::blocked_rows() const {
  std::int64_t all = 0;
  for (const auto& [cause, count] : blocked) all += count;
  return all;
}

Cleaner::Cleaner(erasure::Run& run, const Links& links, const ScannedLink& scanned_link,
                 Cleaned& cleaned)
    : state_(std::make_unique<State>(run, links, scanned_link, cleaned)) {}

Cleaner::~Cleaner() = default;

std::vector<std::string> Cleaner::effects() const {
  return state_->effects();
}

std::size_t Cleaner::preferred_size() const {
  return state_->preferred_size();
}

std::string Cleaner::clean(std::int64_t task, const store::Findings& findings) {
  return state_->clean(task, findings);
}

}  // namespace sexton::orphans
