#include "erasure/run.h"

#include <fmt/format.h>

#include "archive/archive.h"
#include "erasure/install/recorded_config.h"
#include "graph/conditions.h"
#include "graph/remote.h"
#include "store/positions.h"
#include "throttle/throttles.h"

namespace sexton::erasure {
namespace {

graph::Graph checked_graph(Database& database) {
  graph::add_remote_tables(database.config, database.catalog);
  graph::Graph graph = graph::build(database.config, database.catalog, database.db->dialect());
  graph::check_conditions(*database.db, database.config, database.catalog);
  return graph;
}

// --max-rows is checked before a purge starts, since one that has started only goes forward.
cascade::RunControl::Rules without_row_limit(cascade::RunControl::Rules rules) {
  rules.max_rows.reset();
  return rules;
}

Database& installed_unless(bool dry_run, Database& database) {
  if (!dry_run || database.is_installed()) database.expect_installed();
  return database;
}

std::unique_ptr<cascade::Protection> protect(Database& database,
                                             const ResolvedConfig& resolved_config) {
  cascade::Protection::Request request{.purpose = cascade::Protection::Purpose::erasure,
                                       .own = database.own_store(),
                                       .lease = database.env.lease};
  for (const graph::Entity& entity : resolved_config.entities)
    request.roots.push_back(entity.key.relation);
  return std::make_unique<cascade::Protection>(*database.db, database.config, database.catalog,
                                               resolved_config.graph, request);
}

}  // namespace

void Report::add(const Report& more) {
  if (more.halt) halt = more.halt;
  sexton::add(tables, more.tables);
  requested += more.requested;
  purged += more.purged;
  restored += more.restored;
  set_aside += more.set_aside;
  blocked.insert(blocked.end(), more.blocked.begin(), more.blocked.end());
  waiting.insert(waiting.end(), more.waiting.begin(), more.waiting.end());
}

ResolvedConfig::ResolvedConfig(Database& database, bool is_protected)
    : graph(checked_graph(database)),
      entities(graph::entities_of(database.config, database.catalog)),
      protection(is_protected ? protect(database, *this) : nullptr),
      model(database.config, database.catalog, graph, entities,
            protection ? protection->keep_rules() : std::vector<const cascade::KeepRule*>(),
            database.db->dialect()) {}

Run::Run(Database& connected, const cascade::Limits& given, bool dry_run)
    : database(connected),
      limits(given),
      summary{.dry_run = dry_run},
      resolved_config_(installed_unless(dry_run, database), true),
      throttle_(
          throttle::make_throttle(database.config.throttle, database.config.folder, database.env)),
      rules_(dry_run ? cascade::RunControl::Rules{limits.max_time}
                     : cascade::rules_for(database.config, limits, database.db->dialect().traits(),
                                          throttle_.get())),
      run_control_(database.env, without_row_limit(rules_)),
      fence_(resolved_config_.protection->fence()),
      counted_rows_(resolved_config_.model.plan, false),
      dispatcher_(database.config, database.env, *database.db, database.store, limits.max_time) {
  cascade::PlanBuilder& builder = resolved_config_.model.plan_builder;
  if (!dry_run) check_drift();
  archiver_ = archive::plan_archive(*database.db, database.config, database.catalog, builder,
                                    dry_run, archive::Deleter::erasure);
  builder.rehearse(*database.db, dry_run);
  work_.emplace(builder.finish(), run_control_, counted_rows_, totals_, archiver_.get(),
                cascade::batch_settings(database.config, limits, database.db->dialect().traits()),
                false, &fence_);
}

void Run::check_drift() {
  const DesiredSchema desired_schema(database, model());
  Drift drift(database, desired_schema);
  std::ranges::move(missed_archives(database), std::back_inserter(drift.lines));
  if (drift.lines.empty()) return;
  throw Error(ErrorKind::usage,
              fmt::format("the config and the schema have drifted from what is installed: {}",
                          fmt::join(drift.lines, "; ")),
              "run `sexton install`");
}

void Run::batch(const std::function<Counts(sql::Transaction&)>& work) {
  Counts counts;
  Duration started{};
  run_control_.insist([&] {
    started = run_control_.now();
    cascade::write_fenced(*database.db, &fence_, {{.lock_wait = database.config.batch.lock_wait}},
                          [&](sql::Transaction& tx) { counts = work(tx); });
  });
  add(totals_.counts, counts);
  run_control_.finished(started, total(counts), 0);
}

void Run::urgent(const std::function<Counts(sql::Transaction&)>& work) {
  Counts counts;
  database.insist([&] {
    cascade::write_fenced(
        *database.db, &fence_,
        {.options = {.lock_wait = database.config.batch.lock_wait}, .is_urgent = true},
        [&](sql::Transaction& tx) { counts = work(tx); });
  });
  add(totals_.counts, counts);
}

bool Run::is_caught_up(sql::Transaction& tx) const {
  return caught_up_at && store::progress_of(store::read_positions(tx, store())) >= *caught_up_at;
}

void Run::attempt(const std::function<void()>& pass) {
  if (!run_control_.unless_contended(pass)) summary.halt = cascade::Halt::contended;
}

Report Run::finish(const std::function<void()>& passes) {
  try {
    passes();
  } catch (const cascade::Halted& halted) {
    summary.halt = halted.why;
  }
  return report();
}

Report Run::report() const {
  Report whole = summary;
  add(whole.tables, model().no_counts());
  add(whole.tables, totals_.counts);
  return whole;
}

}  // namespace sexton::erasure
