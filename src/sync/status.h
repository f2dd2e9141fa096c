#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "sources/reading.h"

namespace sexton::sync {

// Another service, as this one knows it.
struct Peer {
  store::Names entity_types;  // that it refers to
  std::optional<Instant> announced_at;
  std::int64_t unanswered = 0;  // deletions that wait for it, and that it has not refused
  std::optional<Instant> since;
};

// What this database has read of one source's topic.
struct SourceStatus {
  std::int64_t unread = 0;
  std::string alert;
  std::map<sources::Outcome, std::int64_t> messages;  // has every outcome
};

struct StreamStatus {
  std::map<std::string, Peer> peers;
  std::map<std::string, SourceStatus> sources;  // by topic
  std::int64_t unsent = 0;
  std::int64_t dead_letters = 0;
  bool has_name_conflict = false;  // another database has this service's name
  std::vector<std::string> alerts;
};

// Reads the status from the database alone, without contacting the stream.
StreamStatus status_of(erasure::Database& database);

}  // namespace sexton::sync
