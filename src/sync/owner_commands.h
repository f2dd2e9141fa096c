#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/named_entities.h"
#include "erasure/run.h"

namespace sexton::sync {

// Applies owners' commands to this database's tombstones. This service's own commands change
// something only in a database that was restored from a backup.
class CommandApplier {
 public:
  // Locks the tombstones that `events` are about.
  CommandApplier(erasure::Run& run, sql::Transaction& tx, store::AuditLog& log,
                 const std::vector<const protocol::Event*>& events);

  // Applies one of those events. If it cannot, it changes nothing and returns the reason.
  std::optional<std::string> add(const protocol::Event& event);

  // Returns how many deletions are new.
  std::int64_t save();

 private:
  struct Entry {
    store::Tombstone tombstone;
    bool is_past = false;  // in the history
    bool is_changed = false;
  };

  void look_up(const std::vector<const protocol::Event*>& events);
  Entry& create(const protocol::Event& event);
  void claim(const store::Tombstone& tombstone, const erasure::NamedEntity& named);
  std::optional<std::string> advance(Entry& entry, const protocol::Event& event);
  std::optional<std::string> withdraw(Entry& entry);
  void order(Entry& entry, const protocol::Event& event);
  void reopen(Entry& entry);
  void touch(Entry& entry);

  erasure::Run& run_;
  sql::Transaction& tx_;
  store::AuditLog& log_;
  std::map<std::string, Entry> entries_;  // by the deletion's event
  std::map<std::pair<std::string, std::string>, erasure::NamedEntity> entities_;  // by type and ID
  store::Claims claims_;
  store::Ids revived_;  // from the history
  std::int64_t created_ = 0;
};

}  // namespace sexton::sync
