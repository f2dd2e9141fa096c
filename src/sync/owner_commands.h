#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/named_entities.h"
#include "erasure/run.h"

namespace sexton::sync {

// The tombstones that some events are about, locked, by the deletion's event.
using EventTombstones = std::map<std::string, store::Tombstone>;

// Applies owners' commands to this database's tombstones. This service's own commands change
// something only in a database that was restored from a backup.
class CommandApplier {
 public:
  // It adds the deletions that it starts to `tombstones`.
  CommandApplier(erasure::Run& run, sql::Transaction& tx, store::Transitions& transitions,
                 EventTombstones& tombstones, const std::vector<const protocol::Event*>& events);

  // Applies one of those events. If it cannot, it changes nothing and returns the reason.
  std::optional<std::string> add(const protocol::Event& event);

  // Saves the new claims, and returns how many deletions are new.
  std::int64_t save();

 private:
  bool is_addressed_here(const protocol::Event& event) const;
  void look_up(const std::vector<const protocol::Event*>& events);
  const graph::Entity& entity_of(const protocol::Event& event) const;
  std::optional<std::string> start(const protocol::Event& event);
  void create(const protocol::Event& event, const erasure::NamedEntity& named);
  void release_id(const store::Tombstone& reused, const protocol::Event& event);
  void claim(const store::Tombstone& tombstone, const protocol::Event& event);
  protocol::Effects advance(store::Tombstone& tombstone, const protocol::Event& event);

  erasure::Run& run_;
  sql::Transaction& tx_;
  store::Transitions& transitions_;
  EventTombstones& tombstones_;
  std::map<std::pair<std::string, std::string>, erasure::NamedEntity> entities_;  // by type and ID
  store::Claims claims_;
  bool has_revived_ = false;
  std::int64_t created_ = 0;
};

}  // namespace sexton::sync
