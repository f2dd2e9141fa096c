#include "erasure/run.h"

#include "store/positions.h"
#include "throttle/throttles.h"

namespace sexton::erasure {
namespace {

// --max-rows is checked before a purge starts, since one that has started only goes forward.
cascade::RunControl::Rules without_row_limit(cascade::RunControl::Rules rules) {
  rules.max_rows.reset();
  return rules;
}

}  // namespace

Run::Run(Database& connected, const cascade::Limits& given, bool dry_run)
    : Run(connected, std::make_shared<const ErasurePlan>(connected, dry_run), given) {}

Run::Run(Database& connected)
    : Run(connected, std::make_shared<const ErasurePlan>(connected, ErasurePlan::Purpose::requests),
          {}) {}

Run::Run(Database& connected, std::shared_ptr<const ErasurePlan> plan, const cascade::Limits& given)
    : database(connected),
      limits(given),
      summary{.dry_run = plan->is_dry_run()},
      plan_(std::move(plan)),
      throttle_(
          throttle::make_throttle(database.config.throttle, database.config.folder, database.env)),
      archiver_(plan_->make_archiver()),
      rules_(summary.dry_run
                 ? cascade::RunControl::Rules{limits.max_time}
                 : cascade::rules_for(database.config, limits, database.db->dialect().traits(),
                                      throttle_.get())),
      run_control_(database.env, without_row_limit(rules_)),
      fence_(plan_->fence()),
      counted_rows_(model().plan, false),
      work_{model().plan,
            run_control_,
            counted_rows_,
            totals_,
            archiver_.get(),
            cascade::batch_settings(database.config, limits, database.db->dialect().traits()),
            false,
            &fence_},
      dispatcher_(database.config, database.env, *database.db, database.store, limits.max_time) {}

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
  if (drift().kind != DriftReport::Kind::none) whole.warnings.push_back(drift().text());
  add(whole.tables, model().no_counts());
  add(whole.tables, totals_.counts);
  return whole;
}

}  // namespace sexton::erasure
