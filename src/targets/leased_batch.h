#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "store/delivery_schedule.h"
#include "targets/sender.h"

namespace sexton::targets {

// Thrown through a sender to end its batch early, through no fault of the target.
struct BatchAbandoned : std::exception {};

// One batch of deliveries, from taking the target's lease to giving it back.
class LeasedBatch {
 public:
  explicit LeasedBatch(const config::Target& target) : target_(target) {}

  // Takes the lease and up to `capacity` deliveries, unless none is due or the target is not free.
  void take(sql::Transaction& tx, const store::Store& store, const store::RetryTime& retry_time,
            std::int64_t capacity);

  bool empty() const { return deliveries_.empty(); }

  // Does not use the database, so any thread may call it.
  void send(Sender& sender, const SenderContext& sender_context);

  // Saves the outcomes, and gives the lease back. Does nothing the second time, or after another
  // run has taken the lease.
  void record(sql::Transaction& tx, const store::Store& store) const;

  // Why the target, or else one of the deliveries, has failed. Empty if none has.
  std::string cause() const;

  // Whether the target as a whole has failed, and for another reason than at its last try.
  bool has_new_outage() const { return outage_ && outage_->what() != former_outage_; }

  // Whether the target has accepted the purge or redaction of a row that an erasure waits for.
  bool has_advanced_a_purge() const;

 private:
  void record_attempts(sql::Transaction& tx, const store::Store& store, Instant now) const;

  const config::Target& target_;
  std::string holder_ = random_uuid();
  store::Deliveries deliveries_;
  std::vector<DeliveryAttempt> attempts_;
  std::optional<TargetUnavailable> outage_;
  std::string former_outage_;
  bool is_abandoned_ = false;
};

}  // namespace sexton::targets
