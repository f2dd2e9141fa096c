#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cascade/scope.h"
#include "cascade/targets.h"
#include "state/outbox.h"

namespace sexton::retention {

// Tells other services of the entities that retention deletes, in the transaction that deletes
// them. The agent then sees each through as it does any purge. Thread-safe.
class Announcer {
 public:
  // Has `plan` read the keys of those entities that this service owns.
  Announcer(const state::Store& store, state::Voice voice, std::string config_hash,
            std::vector<graph::Entity> entities, cascade::Plan& plan);
  Announcer(const Announcer&) = delete;
  Announcer& operator=(const Announcer&) = delete;

  bool is_needed() const { return !sightings_.empty(); }
  bool covers(const std::string& entity_type) const;

  // See Batch::on_deleted.
  void announce(sql::Transaction& tx, const cascade::Scope& scope,
                const std::vector<std::uint32_t>& owners, const std::string& reason) const;

 private:
  const state::Store& store_;
  state::Voice voice_;
  std::string config_hash_;
  std::vector<graph::Entity> entities_;
  std::deque<cascade::Target> targets_;
  std::vector<cascade::Sighting> sightings_;
};

}  // namespace sexton::retention
