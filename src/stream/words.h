#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/service.h"
#include "erasure/subjects.h"

namespace sexton::stream {

// Applies what owners have said to this database's tombstones: other services' words, and this
// service's own, which are news only to a database that has gone back in time.
class Words {
 public:
  // Locks the tombstones that `events` are about.
  Words(erasure::Service& service, sql::Transaction& tx, state::AuditLog& log,
        const std::vector<const state::Event*>& events);

  // One of those events. Returns why it cannot be applied, if so, and then changes nothing.
  std::optional<std::string> add(const state::Event& event);

  // Returns how many deletions are new.
  std::int64_t save();

 private:
  struct Entry {
    state::Tombstone stone;
    bool is_past = false;  // in the history
    bool is_changed = false;
  };

  void look_up(const std::vector<const state::Event*>& events);
  Entry& create(const state::Event& event);
  void claim(const state::Tombstone& stone, const erasure::Subject& subject);
  std::optional<std::string> advance(Entry& entry, const state::Event& event);
  std::optional<std::string> withdraw(Entry& entry);
  void order(Entry& entry, const state::Event& event);
  void reopen(Entry& entry);
  void touch(Entry& entry);

  erasure::Service& service_;
  sql::Transaction& tx_;
  state::AuditLog& log_;
  std::map<std::string, Entry> entries_;  // by the deletion's event
  std::map<std::pair<std::string, std::string>, erasure::Subject> subjects_;  // by type and ID
  state::Claims claims_;
  state::Ids revived_;  // from the history
  std::int64_t created_ = 0;
};

}  // namespace sexton::stream
