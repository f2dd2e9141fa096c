#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/connection.h"

// The numbers by which a person or a monitor sees that deletion is working.
namespace sexton::metrics {

struct Kind {
  std::string_view name;  // its metric is `sexton_` and this
  std::string_view title;

  bool is_duration() const { return name.ends_with("_seconds"); }
};

inline constexpr Kind backlog{"tombstone_backlog", "Deletions not yet purged"};
inline constexpr Kind overdue{"tombstones_overdue", "Purges overdue by a whole TTL"};
inline constexpr Kind stream_delay{"stream_delay_seconds", "Delay from outbox to consumer"};
inline constexpr Kind retries{"event_retries", "Most retries of one event"};
inline constexpr Kind dead_letters{"dead_letters", "Dead letters"};
inline constexpr Kind drift{"drift", "Differences from what is installed"};
inline constexpr Kind name_conflict{"name_conflict", "Another database has this service's name"};
inline constexpr Kind orphans_found{"orphans_found", "Orphans found and not cleaned"};
inline constexpr Kind oldest_row{"policy_overdue_seconds", "Age of the oldest overdue row"};
inline constexpr Kind last_success{"policy_last_success_age_seconds",
                                   "Time since the last success"};

// One measured value, and the limit above which it is an alert.
struct Signal {
  Kind kind;
  std::string policy;                 // empty unless the kind is one policy's
  std::optional<std::int64_t> value;  // nothing if it cannot be read
  std::optional<std::int64_t> limit;  // nothing if no value would be an alert
  std::string note;                   // why there is no value, or where the limit comes from

  bool is_alert() const { return value && limit && *value > *limit; }

  // Its name in the history: `dead_letters`, `policy_overdue_seconds/finished`.
  std::string series() const;

  // `Age of the oldest overdue row, policy "finished"`
  std::string title() const;
};

using Signals = std::vector<Signal>;

// Lets `read` fill the signal in. If that throws, the signal has no value, and the error as its
// note.
Signal measure(Signal signal, const std::function<void(Signal&)>& read);

// The options of a short, read-only transaction.
inline constexpr sql::TransactionOptions quick_read{.read_only = true,
                                                    .statement_limit = std::chrono::seconds(5)};

// Never below zero, since two clocks may differ.
std::int64_t seconds_between(Instant from, Instant to);

}  // namespace sexton::metrics
