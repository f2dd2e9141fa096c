#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/named_entities.h"
#include "erasure/run.h"
#include "store/subscribers.h"

namespace sexton::erasure {

// Writes the tombstones of one transaction, with their claims, events and audit entries. Its cost
// does not depend on how many dependents the entities have.
class TombstoneWriter {
 public:
  // Locks the audit log. Look entities up only afterwards, so that no other run records them in
  // between.
  TombstoneWriter(Run& run, sql::Transaction& tx);

  struct Options {
    store::Source source = store::Source::command;
    std::string request_id;  // by default, each deletion has its own
    store::Intent intent;
    std::optional<Instant> at;  // the default is now
    bool waives_grace = false;
    bool missing_ok = false;  // an ID with no row is known not to be alive under another key
    std::string event_id;     // a new one by default
  };

  // Returns the entity's unfinished deletion, new or old, or nothing if it is erased already. With
  // subscribers, a command for a purged entity starts a repeat: see erasure/repeats.h.
  std::optional<std::int64_t> add(const NamedEntity& named, const Options& options);

  // Returns how many tombstones are new.
  std::int64_t save();

  // Whether saving has paused Sexton: see `pause_if_over_limit`.
  bool is_over_cap() const { return is_over_cap_; }

 private:
  bool is_erased_already(const NamedEntity& named, const Options& options) const;
  Instant purge_time(const NamedEntity& named, const Options& options) const;
  void announce();

  Run& run_;
  sql::Transaction& tx_;
  store::AuditLog log_;
  store::Transitions transitions_;
  store::Subscribers subscribers_;
  store::Tombstones new_;
  store::Claims claims_;
  store::Claims retired_;
  store::Claims corrected_;
  std::map<std::int64_t, Options> repeated_;
  std::map<std::pair<std::string, std::string>, std::int64_t> recorded_;
  bool is_over_cap_ = false;
};

// Whether any row refers to the entity by a link other than `restrict`.
bool is_referred_to(sql::Transaction& tx, const Model& model, const NamedEntity& named);

// Returns the claim that lets a restore clear the mark that the application has set on the entity.
store::Claim adopted_mark(const NamedEntity& named, std::int64_t deletion);

// Turns the rows of sexton_request into tombstones, and rejects invalid ones with a reason.
void read_requests(Run& run);

}  // namespace sexton::erasure
