#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/deliveries.h"

// Which queued deliveries are due, and when failed ones are tried again.
namespace sexton::store {

// Decides which back-offs are over.
struct RetryTime {
  Instant now;
  std::optional<Instant> eager_since;  // what has not been tried since then is due in any case
};

// A condition that holds if the target can be sent to, and has a delivery that is due.
sql::Sql has_due_delivery(const Store& store, const std::string& target, const RetryTime& time);

enum class TargetWork : std::uint8_t { none, due, due_but_paused };

TargetWork find_target_work(sql::Transaction& tx, const Store& store, const std::string& target,
                            const RetryTime& time);

// Whether no run holds the target's lease, and its back-off is over.
bool can_send_to(sql::Transaction& tx, const Store& store, const std::string& target,
                 const RetryTime& time);

// The target's deliveries that are due, longest waiting first.
Deliveries find_due_deliveries(sql::Transaction& tx, const Store& store, const std::string& target,
                               const RetryTime& time, std::int64_t limit);

// The first `list_size` of the target's deliveries that meet `condition`, whether due or not.
Deliveries find_target_deliveries(sql::Transaction& tx, const Store& store,
                                  const std::string& target, const sql::Sql& condition);

// The next `list_size` deletions, by rising id, that have a delivery queued for the target.
Ids find_deletions_queued_for(sql::Transaction& tx, const Store& store, const std::string& target,
                              std::int64_t after);

// Those of these deliveries that are still queued.
Deliveries read_deliveries(sql::Transaction& tx, const Store& store, const Ids& ids);

struct DeliveryFailure {
  std::int64_t attempts = 0;  // including this one
  std::string error;
  Instant tried_at;
  Instant next_try;
};

void record_delivery_failure(sql::Transaction& tx, const Store& store, const Ids& ids,
                             const DeliveryFailure& failure);

}  // namespace sexton::store
