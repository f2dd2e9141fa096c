#pragma once

#include <string>
#include <vector>

#include "store/tombstones.h"

namespace sexton::store {

// A service's latest reply about one deletion. The replies to this database's own deletions are
// kept with their state. sexton_answer has those for cascaded entities and for unknown deletions.
struct Answer {
  std::string event_id;
  std::string service;
  Reply reply = Reply::none;
  std::int64_t number = 0;
  std::string refusal;
  ServiceCounts purged;
  Instant changed_at;
  protocol::Caveats caveats;
};

using Answers = std::vector<Answer>;

bool has_answers(sql::Transaction& tx, const Store& store);
Answers read_answers(sql::Transaction& tx, const Store& store, const Names& event_ids);

// Saves the answers that are later than the stored ones, and returns their deletions' event ids.
// The caller must hold the lock on sexton_counter.
Names save_later_answers(sql::Transaction& tx, const Store& store, const Answers& answers);

// How many entities of one type, cascaded by one deletion, were announced and not withdrawn.
struct NoticeCount {
  std::string cause;
  std::string entity_type;
  std::int64_t count = 0;
};

// How many of those one service has given one reply to.
struct ReplyCount {
  NoticeCount notices;
  std::string service;
  Reply reply = Reply::none;
  std::string refusal;  // one of its reasons, if it refuses
};

// The database does the counting, since one deletion may cascade to a million entities.
std::vector<NoticeCount> count_notices(sql::Transaction& tx, const Store& store,
                                       const Names& causes);

std::vector<ReplyCount> count_replies(sql::Transaction& tx, const Store& store,
                                      const Names& causes);

// Each kind of reply that each service has given to a deletion or to its cascaded entities, with
// the latest time of it. The lowest replies come first. The event id and number are not set.
Answers summarize_answers(sql::Transaction& tx, const Store& store, const Tombstone& tombstone);

}  // namespace sexton::store
