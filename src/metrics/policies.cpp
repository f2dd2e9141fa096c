#include "metrics/policies.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>

#include "graph/indexes.h"
#include "retention/policy.h"
#include "sql/inspector.h"
#include "store/policy_runs.h"

namespace sexton::metrics {
namespace {

using retention::Policy;
using sql::Sql;

// Without an index, the query reads the whole table each time that a monitor asks.
constexpr std::int64_t most_rows_scanned = 200'000;

// One run may be missed, and a long one may take an hour.
std::optional<std::int64_t> limit_of(const config::Policy& policy) {
  if (!policy.every) return std::nullopt;
  return std::chrono::ceil<std::chrono::seconds>(*policy.every * 2 + std::chrono::hours(1)).count();
}

// `cell` is of the time column's `order`.
Instant instant_of(const Policy& policy, const retention::TimeColumn& column, sql::Cell cell) {
  constexpr std::array micros_in_unit{1e6, 1e3, 1.0, 1e-3};
  if (!column.sorts_by_time()) return Instant(Duration(cell.integer()));
  if (const auto unit = policy.config().unit; unit && column.holds_numbers()) {
    const double micros = cell.real() * micros_in_unit.at(std::size_t(*unit));
    return Instant(Duration(std::int64_t(std::max(micros, -1e18))));
  }
  const std::optional<IsoTime> time = parse_iso_time(cell.bytes);
  if (!time) throw Error(ErrorKind::failed, fmt::format("its oldest time is {}", cell.bytes));
  if (column.column().type_class != sql::TypeClass::instant)
    return policy.config().time_zone.instant(time->civil);
  return time->civil - time->offset.value_or(Duration());
}

std::int64_t seconds_overdue(sql::Connection& db, const Policy& policy,
                             const retention::TimeColumn& time, Sql is_expired) {
  if (policy.times().size() > 1) is_expired += Sql(" AND {}", time.is_real(policy.cutoff()));
  sql::Transaction tx(db, quick_read);
  const bool can_walk =
      time.sorts_by_time() && graph::can_walk({policy.relation(), {&time.column()}});
  if (!can_walk &&
      tx.inspector().estimate(policy.relation(), sql::all_of({})) > most_rows_scanned) {
    throw Error(ErrorKind::failed,
                fmt::format("no index gives the rows of {} in the order of their {}",
                            policy.table().label, time.column().name));
  }
  const sql::Rows oldest =
      tx.query(Sql("SELECT {} AS sexton_time FROM {} WHERE {} ORDER BY {} LIMIT 1", time.order(),
                   db.dialect().relation(policy.relation()), is_expired, time.order()));
  return oldest.empty()
             ? 0
             : seconds_between(instant_of(policy, time, oldest.at(0, 0)), *policy.cutoff());
}

// A row that several policies select counts under the longest, by whose cutoff it fell due.
void add_oldest_rows(erasure::Database& database, const std::deque<Policy>& policies,
                     Signals& signals) {
  std::vector<const Policy*> longest_first;
  for (const Policy& policy : policies) longest_first.push_back(&policy);
  std::ranges::stable_sort(longest_first, {}, &Policy::cutoff);
  const std::vector<cascade::Roots> roots = retention::roots_of(longest_first, policies);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const Policy& policy = *longest_first[i];
    if (!roots[i].keep_rules.empty()) continue;
    signals.push_back(measure(
        {oldest_row, policy.config().name, {}, limit_of(policy.config())}, [&](Signal& signal) {
          std::int64_t seconds = 0;
          for (const retention::TimeColumn& time : policy.times())
            seconds =
                std::max(seconds, seconds_overdue(*database.db, policy, time, roots[i].condition));
          signal.value = seconds;
        }));
  }
}

Signal read_last_success(erasure::Database& database, const config::Policy& policy, Instant now) {
  return measure({last_success, policy.name, {}, limit_of(policy)}, [&](Signal& signal) {
    const std::optional<Instant> last =
        store::last_policy_success(*database.db, database.store, policy.name);
    if (!last) throw Error(ErrorKind::failed, "the agent has never finished it");
    signal.value = seconds_between(*last, now);
  });
}

}  // namespace

Signals read_policies(erasure::Database& database, Instant now) {
  Signals signals;
  std::deque<Policy> policies;
  for (const config::Policy& each : database.config.retention) {
    try {
      policies.emplace_back(*database.db, database.config, database.catalog, each, now);
    } catch (const Error& error) {
      signals.push_back({oldest_row, each.name, {}, limit_of(each), error.what()});
    }
    if (each.every) signals.push_back(read_last_success(database, each, now));
  }
  add_oldest_rows(database, policies, signals);
  std::ranges::sort(signals, {},
                    [](const Signal& each) { return std::pair(each.policy, each.kind.title); });
  return signals;
}

}  // namespace sexton::metrics
