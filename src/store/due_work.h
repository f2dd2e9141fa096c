#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "store/store.h"

// The reads by which the agent finds out what there is to do.
namespace sexton::store {

// Which kinds of work the tables hold.
struct DueWork {
  bool has_new_work = false;    // requests, marks or purges that nobody has tried
  bool has_stuck_work = false;  // deletions that are blocked, waiting or half done
  bool has_expired = false;     // tombstones and bad requests past their TTL
  bool has_sync_work = false;   // work that needs the stream
  bool has_orphan_work = false;
  std::int64_t progress = 0;  // the sum of the offsets that have been read from the stream
};

// What makes work due.
struct DueCriteria {
  struct Stream {
    sql::Sql awaits_review;  // a condition on a tombstone
    Duration announce_every{};
  };

  Instant now;
  Duration tombstone_ttl{};
  std::optional<Stream> stream;
};

// Runs a single statement of indexed reads, since an idle agent does nothing else.
DueWork read_due_work(sql::Transaction& tx, const Store& store, const DueCriteria& criteria);

// When the last run of each policy began.
std::map<std::string, Instant> read_schedule(sql::Transaction& tx, const Store& store);
void save_schedule(sql::Connection& db, const Store& store, const std::string& policy,
                   Instant began);

}  // namespace sexton::store
