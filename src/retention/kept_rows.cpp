#include "retention/kept_rows.h"

#include <algorithm>

#include "retention/atomic/scan.h"

namespace sexton::retention {
namespace {

constexpr std::int64_t kept_rows_per_wave = 20'000;
constexpr std::int64_t most_kept_rows_read = 100'000;

// Holds for every row that `rival` keeps, and perhaps for more.
sql::Sql may_be_kept_by(const Policy& rival, const Policy& policy) {
  if (rival.relation() != policy.relation()) return sql::all_of({});
  return sql::Sql("({})", rival.config().keep_newest ? sql::all_of({rival.selects()})
                                                     : rival.selects_unexpired());
}

// Returns, for each rival, how many of these rows it keeps and the task's own policy does not.
std::vector<std::int64_t> count_in_wave(sql::Connection& db, const Task& task,
                                        const std::vector<const Policy*>& rivals,
                                        const sql::Rows& wave) {
  std::vector<std::int64_t> counts(rivals.size());
  if (wave.empty()) return counts;
  const sql::Columns& identity = task.family->identity;
  const sql::Rows keys = wave.columns(0, identity.size());
  sql::Transaction tx(db, {.read_only = true});
  const std::vector<bool> is_own = task.policy->config().keep_newest
                                       ? task.policy->keeps(tx, identity, keys)
                                       : std::vector<bool>(keys.size());
  for (std::size_t rival = 0; rival < rivals.size(); ++rival) {
    const std::vector<bool> is_kept = rivals[rival]->keeps(tx, identity, keys);
    for (std::size_t row = 0; row < keys.size(); ++row)
      counts[rival] += is_kept[row] && !is_own[row] ? 1 : 0;
  }
  return counts;
}

std::vector<Kept> kept_from(sql::Connection& db, cascade::RunControl& run_control, const Task& task,
                            const std::vector<const Policy*>& rivals, bool is_exact) {
  const Policy& policy = *task.policy;
  std::vector<Kept> kept;
  std::vector<sql::Sql> conditions;
  for (const Policy* rival : rivals) {
    kept.push_back({policy.config().name, policy.table().label, rival->config().name});
    conditions.push_back(may_be_kept_by(*rival, policy));
  }
  const cascade::Roots roots{
      .relation = policy.relation(),
      .condition = sql::all_of({policy.is_old(), policy.selects(), sql::any_of(conditions)})};
  Scan scan(policy, roots, *task.family, task.walk, false);
  for (std::int64_t read = 0; !scan.done() && (is_exact || read < most_kept_rows_read);) {
    sql::Rows wave;
    std::vector<std::int64_t> counts;
    if (run_control.halted() ||
        !run_control.persist([&] { wave = scan.next(db, kept_rows_per_wave); }) ||
        !run_control.persist([&] { counts = count_in_wave(db, task, rivals, wave); })) {
      for (Kept& each : kept) each.may_be_more = true;
      return kept;
    }
    for (std::size_t rival = 0; rival < kept.size(); ++rival) kept[rival].rows += counts[rival];
    read += std::ssize(wave);
  }
  for (Kept& each : kept) each.may_be_more = !scan.done();
  return kept;
}

}  // namespace

std::vector<Kept> count_kept_rows(sql::Connection& db, cascade::RunControl& run_control,
                                  const std::vector<Task>& tasks, const std::deque<Policy>& all,
                                  bool is_exact) {
  std::vector<Kept> kept;
  for (const Task& task : tasks) {
    const std::vector<const Policy*> rivals = task.policy->rivals_among(all);
    if (rivals.empty()) continue;
    std::ranges::copy_if(kept_from(db, run_control, task, rivals, is_exact),
                         std::back_inserter(kept), [](const Kept& each) { return each.rows > 0; });
  }
  return kept;
}

}  // namespace sexton::retention
