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
  std::string refusal;    // the first, with its service's name
  store::Names departed;  // took part, did not report a purge, and are no longer subscribers
};

// Records a subscriber's answer to one of this service's own deletions.
void take_answer(store::Transitions& transitions, store::Tombstone& tombstone,
                 const store::Answer& answer);

// Counts the replies of the services that subscribe to this service's entities. It only reads.
class SubscriberVotes {
 public:
  SubscriberVotes(const erasure::Run& run, sql::Transaction& tx);

  bool is_empty(const std::string& entity_type) const { return of(entity_type).empty(); }

  // For each tombstone, who has not yet given the reply that it needs.
  std::vector<Votes> poll(const store::Tombstones& tombstones,
                          const std::vector<protocol::Reply>& needed);

  // What other services have purged of the entities that these deletions took, by the deletion's
  // event. Only `purged` and `caveats` are set.
  std::map<std::string, store::Answer> roll_up(const std::vector<const store::Tombstone*>& some);

 private:
  const store::Names& of(const std::string& entity_type) const;
  bool has_notices(const store::Tombstone& tombstone) const;

  const erasure::Run& run_;
  sql::Transaction& tx_;
  std::map<std::string, store::Names> by_type_;
};

}  // namespace sexton::sync
