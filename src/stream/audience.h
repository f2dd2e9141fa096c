#pragma once

#include <map>
#include <string>
#include <vector>

#include "erasure/service.h"
#include "state/answers.h"

namespace sexton::stream {

// Where other services stand on one deletion, and on the entities that go with it.
struct Poll {
  state::Names waiting_for;
  std::string refusal;  // the first, with its service's name
};

// The services that refer to each of this service's entities. Only reads.
class Audience {
 public:
  Audience(const erasure::Service& service, sql::Transaction& tx);

  bool is_empty(const std::string& entity_type) const { return of(entity_type).empty(); }

  // For each tombstone, who has not yet given the reply that it needs.
  std::vector<Poll> poll(const state::Tombstones& stones, const std::vector<state::Reply>& needed);

  // For each tombstone, what other services have purged.
  std::vector<state::ServiceCounts> roll_up(const state::Tombstones& stones);

 private:
  const state::Names& of(const std::string& entity_type) const;
  state::Names with_notices(const state::Tombstones& stones) const;

  const erasure::Service& service_;
  sql::Transaction& tx_;
  std::map<std::string, state::Names> by_type_;
};

}  // namespace sexton::stream
