#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cascade/plan/keep_rule.h"
#include "cascade/plan/plan.h"
#include "config/config.h"
#include "retention/time_column.h"

namespace sexton::retention {

// A policy of the config, bound to its table and with its cutoff fixed. As a KeepRule, it keeps the
// rows that it selects and that have not expired. A policy that redacts is never used as one.
class Policy final : public cascade::KeepRule {
 public:
  // `now` is the database's time. Throws a usage error if the policy does not fit its table.
  Policy(sql::Connection& db, const config::Config& whole, const sql::Catalog& catalog,
         const config::Policy& config, Instant now);

  const config::Policy& config() const { return config_; }
  const sql::Table& table() const { return table_; }
  const std::vector<TimeColumn>& times() const { return times_; }
  const TimeColumn& time() const { return times_.front(); }
  const sql::Columns& per() const { return per_; }
  std::optional<Instant> cutoff() const { return cutoff_; }

  // `policy "finished"`
  std::string title() const { return "policy \"" + config_.name + '"'; }

  // `created_at`, or `expires_at or revoked_at`
  std::string time_names() const;

  // Whether an index on each of `times` would give its expired rows, and those that have none.
  bool sorts_by_time() const { return std::ranges::all_of(times_, &TimeColumn::sorts_by_time); }
  std::vector<graph::End> unindexed_times() const;

  // What its `set` writes. Null if it deletes.
  const graph::Link* redaction() const { return redaction_ ? &*redaction_ : nullptr; }

  // The other policies that may keep rows which this one would delete.
  std::vector<const Policy*> rivals_among(const std::deque<Policy>& all) const;

  // Its `where`; empty if it selects every row.
  sql::Sql selects() const;

  // The row has a time, and that is before the cutoff if there is one.
  sql::Sql is_old() const;

  // It selects the row, and the row is not old.
  sql::Sql selects_unexpired() const;

  // The row has no real time, but has a value that stands for "none".
  sql::Sql is_timeless() const;

  sql::Relation relation() const override { return {&table_}; }
  std::string cause() const override;
  std::vector<bool> keeps(sql::Transaction& tx, const sql::Columns& identity,
                          const sql::Rows& keys) const override;

 private:
  const config::Policy& config_;
  const sql::Table& table_;
  std::optional<Instant> cutoff_;
  std::vector<TimeColumn> times_;
  std::optional<graph::Link> redaction_;
  sql::Columns per_;
};

// The roots of each running policy: rows that every policy which selects them has expired. A row
// that several running policies select belongs to the first. A policy that redacts has its own
// expired rows that lack its values.
std::vector<cascade::Roots> roots_of(const std::vector<const Policy*>& running,
                                     const std::deque<Policy>& all);

// Puts the policies that delete first, so that no row is redacted only to be deleted. Of those that
// redact, the ones with earlier cutoffs come later, and so have the last word on a column.
void sort_for_running(std::vector<const Policy*>& running);

// Throws a usage error if a policy redacts a column by which other rows refer to its own.
void check_redacted_columns(const Policy& policy, const graph::Graph& graph);

}  // namespace sexton::retention
