#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cascade/plan/plan.h"
#include "retention/policy.h"

namespace sexton::retention {

// How a policy's table is searched for roots.
enum class Walk {
  by_time,     // along an index on each time column
  by_key,      // the whole table, a range of its key at a time
  by_page,     // the whole table, a range of its pages at a time
  by_address,  // the whole table for each wave, as it has no usable order
};

// Where rows lie in key order, a walk by time reads this many roots at once and sorts them by key.
inline constexpr std::int64_t largest_sorted_wave = 250'000;

// `expired` and `all` are estimated numbers of rows.
Walk choose_walk(const Policy& policy, const cascade::Family& family, const sql::Traits& traits,
                 std::int64_t expired, std::int64_t all);

// Roughly in the engine's order, which is enough for each batch to touch neighbouring pages.
// `order` holds numbers of `rows`, whose first columns are `key`.
void sort_by_key(std::vector<std::uint32_t>& order, const sql::Rows& rows, const sql::Columns& key);

// Finds a policy's candidate roots in waves, each of which feeds several batches. It takes no lock,
// and each wave starts where the last one ended, so it never reads dead index entries twice.
class Scan {
 public:
  Scan(const Policy& policy, const cascade::Roots& roots, const cascade::Family& family, Walk walk,
       bool backwards);

  // Passes over the roots before this time. Only for a walk by time.
  void start_at(Instant time) { floor_ = time; }

  bool done() const { return done_; }

  // References to the next roots: about `size` or fewer, perhaps none. A failure leaves the scan
  // where it was.
  sql::Rows next(sql::Connection& db, std::int64_t size);

  // A warning about the rows seen so far whose time is neither real nor NULL; nothing if none is.
  std::optional<std::string> warning() const;

  // The query for the first wave.
  sql::Sql show(const sql::Dialect& dialect) const;

 private:
  struct Window {
    sql::Sql condition;
    std::optional<sql::Rows> end;  // where the next one starts; nothing after the last
  };

  sql::Sql query(const sql::Dialect& dialect, const sql::Sql& window, std::int64_t limit) const;
  const TimeColumn& time() const { return policy_.times()[time_at_]; }
  void start_walk();
  sql::Sql is_met_first(bool is_timeless) const;
  sql::Sql past_cursor(const sql::Dialect& dialect) const;
  sql::Sql positions(const sql::Dialect& dialect) const;
  sql::Sql order_by() const;
  Window key_window(sql::Transaction& tx, std::int64_t size) const;
  Window page_window(sql::Transaction& tx, std::int64_t size) const;
  std::int64_t count_outside_walk(sql::Transaction& tx);
  std::int64_t count_some(sql::Transaction& tx, const sql::Sql& range);
  bool is_limited() const { return walk_ == Walk::by_time || walk_ == Walk::by_address; }

  const Policy& policy_;
  const cascade::Roots& roots_;
  const cascade::Family& family_;
  Walk walk_;
  bool backwards_;
  sql::Columns order_;
  std::size_t time_at_ = 0;  // a walk by time takes the policy's times one after another
  std::optional<Instant> floor_;
  std::optional<sql::Rows> cursor_;
  bool done_ = false;
  std::int64_t timeless_ = 0;
  bool has_more_timeless_ = false;  // counting stopped at its limit
};

}  // namespace sexton::retention
