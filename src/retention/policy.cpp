#include "retention/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "graph/assignments.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "retention/newest.h"
#include "sql/state_dialect.h"

namespace sexton::retention {
namespace {

using sql::Sql;

// Each policy's statements hold the conditions of all the others on its table.
constexpr std::int64_t most_policies_on_a_table = 100;

void check_rivals(const Policy& policy, const std::deque<Policy>& all) {
  const std::int64_t count = std::ranges::count_if(all, [&](const Policy& other) {
    return graph::overlaps(other.relation(), policy.relation());
  });
  if (count <= most_policies_on_a_table) return;
  throw policy.config().place.error(
      fmt::format("{} has {} policies, and one table may have {}", policy.table().label, count,
                  most_policies_on_a_table),
      "join those that have the same period, with IN or OR in their `where`");
}

std::optional<Instant> cutoff_of(const config::Policy& policy, Instant now) {
  if (policy.older_than) return now - *policy.older_than;
  if (policy.before && *policy.before > now) {
    throw policy.place.error(
        fmt::format("`before` is {}, which is in the future", format_instant(*policy.before)),
        fmt::format("the database's clock shows {}", format_instant(now)));
  }
  return policy.before;
}

// Returns the condition for the rows that `other` does not select; empty if there are none.
Sql unselected(const Policy& other) {
  return other.selects().empty() ? Sql() : Sql("{} IS NOT TRUE", other.selects());
}

std::vector<TimeColumn> bind_times(sql::Connection& db, const sql::Table& table,
                                   const config::Policy& policy, Instant around) {
  std::vector<TimeColumn> times;
  for (const sql::Column* column : graph::find_columns(table, policy.times, policy.place))
    times.emplace_back(db, table, *column, policy, around);
  if (!policy.unit || std::ranges::any_of(times, &TimeColumn::holds_numbers)) return times;
  const sql::Column& column = times.front().column();
  throw policy.place.error(
      fmt::format("{} is of type {}, which takes no unit", column.name, column.type),
      "a unit is for a column of numbers; remove it");
}

// Where two policies write one column of a row, the one with the earlier cutoff stands.
bool overrules(const Policy& policy, const Policy& other) {
  return std::pair(policy.cutoff(), &policy.config()) < std::pair(other.cutoff(), &other.config());
}

// Holds for a row whose column `policy` has yet to write. Without the other policies' conditions,
// two values would replace each other in every run.
Sql lacks_value(const Policy& policy, const graph::Assignment& assignment,
                const std::deque<Policy>& all) {
  std::vector<Sql> conditions{policy.time().dialect().state_dialect().differs(
      *assignment.column, sql::column(*assignment.column), assignment.value)};
  for (const Policy& other : all) {
    if (&other == &policy || other.redaction() == nullptr ||
        other.relation() != policy.relation() ||
        !graph::sets_any(*other.redaction(), {assignment.column}))
      continue;
    if (policy.config().keep_newest) {
      throw policy.config().place.error(fmt::format("it has keep_newest, and {} sets {} too",
                                                    other.title(), assignment.column->name),
                                        "let one policy set that column");
    }
    if (overrules(other, policy))
      conditions.push_back(Sql("({}) IS NOT TRUE", sql::all_of({other.selects(), other.is_old()})));
  }
  return Sql("({})", sql::all_of(conditions));
}

// With another time a row would expire too late or too soon, and so would it in another group.
void check_spares_other_policies(const Policy& policy, const std::deque<Policy>& all) {
  for (const Policy& other : all) {
    if (&other == &policy || !graph::overlaps(other.relation(), policy.relation())) continue;
    sql::Columns read = other.per();
    for (const TimeColumn& each : other.times()) read.push_back(&each.column());
    for (const sql::Column* column : read) {
      if (!graph::sets_any(*policy.redaction(), {column})) continue;
      throw policy.config().place.error(
          fmt::format("`set` overwrites {}, by which {} expires its rows", column->name,
                      other.title()),
          "leave that column out of `set`, or give the other policy another column");
    }
  }
}

cascade::Roots roots_to_redact(const Policy& policy, const std::deque<Policy>& all) {
  check_spares_other_policies(policy, all);
  std::vector<Sql> lacking;
  for (const graph::Assignment& each : policy.redaction()->set)
    lacking.push_back(lacks_value(policy, each, all));
  cascade::Roots roots{
      .place = policy.config().place,
      .relation = policy.relation(),
      .condition = sql::all_of({policy.is_old(), policy.selects(), sql::any_of(lacking)}),
      .redaction = policy.redaction()};
  if (policy.config().keep_newest) roots.keep_rules.push_back(&policy);
  return roots;
}

cascade::Roots roots_of(const Policy& policy, std::span<const Policy* const> earlier,
                        const std::deque<Policy>& all) {
  check_rivals(policy, all);
  if (policy.redaction() != nullptr) return roots_to_redact(policy, all);
  cascade::Roots roots{.place = policy.config().place, .relation = policy.relation()};
  std::vector<Sql> conditions{policy.is_old(), policy.selects()};
  for (const Policy& other : all) {
    if (other.redaction() != nullptr || !graph::overlaps(other.relation(), policy.relation()))
      continue;
    const bool same_table = other.relation() == policy.relation();
    if (!same_table || other.config().keep_newest) roots.keep_rules.push_back(&other);
    if (!same_table || &other == &policy) continue;
    const bool has_had_them = std::ranges::count(earlier, &other) > 0;
    conditions.push_back(sql::any_of({unselected(other), has_had_them ? Sql() : other.is_old()}));
  }
  roots.condition = sql::all_of(conditions);
  return roots;
}

}  // namespace

Policy::Policy(sql::Connection& db, const config::Config& whole, const sql::Catalog& catalog,
               const config::Policy& config, Instant now)
    : config_(config),
      table_(graph::find_table(catalog, config.table, config.place)),
      cutoff_(cutoff_of(config, now)),
      times_(bind_times(db, table_, config, cutoff_.value_or(now))),
      per_(graph::find_columns(table_, config.per, config.place)) {
  if (config.set.empty()) return;
  redaction_ = graph::redaction_of({relation(), graph::key_of(table_, whole, catalog)}, config.set,
                                   config.place, db.dialect());
  graph::spare_erased_values(*redaction_, graph::build(whole, catalog, db.dialect()), db.dialect());
}

std::string Policy::time_names() const {
  std::vector<std::string> names;
  for (const TimeColumn& each : times_) names.push_back(each.column().name);
  return fmt::format("{}", fmt::join(names, " or "));
}

std::vector<graph::End> Policy::unindexed_times() const {
  std::vector<graph::End> ends;
  for (const TimeColumn& each : times_) {
    const graph::End end{relation(), {&each.column()}};
    if (!graph::can_walk(end)) ends.push_back(end);
  }
  return ends;
}

std::vector<const Policy*> Policy::rivals_among(const std::deque<Policy>& all) const {
  std::vector<const Policy*> rivals;
  for (const Policy& other : all) {
    if (&other != this && !redaction_ && !other.redaction_ &&
        graph::overlaps(other.relation(), relation()))
      rivals.push_back(&other);
  }
  return rivals;
}

Sql Policy::selects() const {
  return config_.where ? Sql(sql::Fragment{*config_.where}) : Sql();
}

Sql Policy::is_old() const {
  if (times_.size() == 1) return time().is_real(cutoff_);
  std::vector<Sql> conditions;
  for (const TimeColumn& each : times_) conditions.push_back(Sql("({})", each.is_real(cutoff_)));
  return sql::any_of(conditions);
}

Sql Policy::selects_unexpired() const {
  return sql::all_of({selects(), Sql("({}) IS NOT TRUE", is_old())});
}

Sql Policy::is_timeless() const {
  if (times_.size() == 1) return time().is_none();
  std::vector<Sql> none;
  std::vector<Sql> real;
  for (const TimeColumn& each : times_) {
    none.push_back(Sql("({})", each.is_none()));
    real.push_back(Sql("({})", each.is_real()));
  }
  return Sql("{} AND {} IS NOT TRUE", sql::any_of(none), sql::any_of(real));
}

std::string Policy::cause() const {
  return fmt::format("policy \"{}\" still keeps a dependent in {}", config_.name, table_.label);
}

std::vector<bool> Policy::keeps(sql::Transaction& tx, const sql::Columns& identity,
                                const sql::Rows& keys) const {
  std::vector<bool> kept(keys.size());
  const Sql from = tx.dialect().join(sql::match_own(relation(), identity, keys));
  const sql::Rows found =
      tx.query(Sql("SELECT sexton_n FROM {} WHERE {}", from, selects_unexpired()));
  for (std::size_t row = 0; row < found.size(); ++row) kept.at(found.at(row, 0).integer()) = true;
  if (config_.keep_newest) mark_newest(tx, *this, identity, keys, kept);
  return kept;
}

std::vector<cascade::Roots> roots_of(const std::vector<const Policy*>& running,
                                     const std::deque<Policy>& all) {
  std::vector<cascade::Roots> roots;
  roots.reserve(running.size());
  for (std::size_t i = 0; i < running.size(); ++i) {
    roots.push_back(roots_of(*running[i], std::span(running).first(i), all));
  }
  return roots;
}

void sort_for_running(std::vector<const Policy*>& running) {
  const auto redacting = std::ranges::stable_partition(
      running, [](const Policy* each) { return each->redaction() == nullptr; });
  std::ranges::sort(redacting, [](const Policy* a, const Policy* b) { return overrules(*b, *a); });
}

void check_redacted_columns(const Policy& policy, const graph::Graph& graph) {
  for (const graph::Link& link : graph.links) {
    if (policy.redaction() == nullptr || link.action == graph::Action::keep ||
        !graph::overlaps(link.to.relation, policy.relation()) ||
        !graph::sets_any(*policy.redaction(), link.to.columns))
      continue;
    throw policy.config().place.error(
        fmt::format("{} refers to {}, so `set` would cut those rows off from their parent",
                    graph::describe(link.from), graph::describe(link.to)),
        "leave that column out of `set`");
  }
}

}  // namespace sexton::retention
