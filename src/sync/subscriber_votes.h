#pragma once

#include <map>
#include <string>
#include <vector>

#include "erasure/run.h"
#include "store/answers.h"

namespace sexton::sync {

// The other services' replies to one deletion and to its cascaded entities, summed up.
struct Votes {
  store::Names waiting_for;
  std::string refusal;  // the first, with its service's name
};

// Counts the replies of the services that subscribe to this service's entities. It only reads.
class SubscriberVotes {
 public:
  SubscriberVotes(const erasure::Run& run, sql::Transaction& tx);

  bool is_empty(const std::string& entity_type) const { return of(entity_type).empty(); }

  // For each tombstone, who has not yet given the reply that it needs.
  std::vector<Votes> poll(const store::Tombstones& tombstones,
                          const std::vector<protocol::Reply>& needed);

  // For each tombstone, what other services have purged.
  std::vector<protocol::ServiceCounts> roll_up(const store::Tombstones& tombstones);

 private:
  const store::Names& of(const std::string& entity_type) const;
  store::Names with_notices(const store::Tombstones& tombstones) const;

  const erasure::Run& run_;
  sql::Transaction& tx_;
  std::map<std::string, store::Names> by_type_;
};

}  // namespace sexton::sync
