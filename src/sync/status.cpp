#include "sync/status.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/sources.h"
#include "erasure/service_name.h"
#include "sql/inspector.h"
#include "store/dead_letters.h"
#include "store/outbox.h"
#include "store/reviews.h"
#include "store/sources.h"
#include "store/stream_state.h"
#include "store/subscribers.h"

namespace sexton::sync {
namespace {

// Longer than a restart of an agent or a broker takes.
constexpr Duration longest_silence = std::chrono::minutes(5);

void add_peers(sql::Transaction& tx, const store::Store& store, Instant now, StreamStatus& status) {
  for (const auto& [name, subscriber] : store::read_subscribers(tx, store)) {
    if (subscriber.entity_types.empty()) continue;
    status.peers[name] = {subscriber.entity_types, subscriber.announced_at};
  }
  for (const auto& [services, deletions, since] : store::count_awaited_replies(tx, store, now)) {
    for (const std::string& name : services) {
      Peer& peer = status.peers[name];
      peer.unanswered += deletions;
      peer.since = std::min(peer.since.value_or(since), since);
    }
  }
  for (const auto& [name, peer] : status.peers) {
    if (!peer.since || *peer.since + longest_silence > now) continue;
    status.alerts.push_back(
        fmt::format("service {} has been silent since {}; deletions that wait for it: {}", name,
                    format_instant(*peer.since), peer.unanswered));
  }
}

void add_outbox(sql::Transaction& tx, const store::Store& store, Instant now,
                StreamStatus& status) {
  status.unsent = store::count_unsent_events(tx, store);
  const std::optional<store::OutboxHead> head = store::read_outbox_head(tx, store);
  if (!head) return;
  const auto& [since, send_count, error] = *head;
  if (error.empty() && since + longest_silence > now) return;
  status.alerts.push_back(fmt::format("events have not been sent since {}: {}",
                                      format_instant(since),
                                      error.empty() ? "no agent has tried" : error));
}

// Without a config, it lists every topic that was ever read.
void add_sources(sql::Transaction& tx, const erasure::Database& database, StreamStatus& status) {
  std::map<std::string, store::SourceState> states = store::read_sources(tx, database.store);
  const store::Names topics = config::source_topics(database.config);
  for (const std::string& topic : topics) states.try_emplace(topic);
  for (auto& [topic, state] : states) {
    if (database.config.stream && std::ranges::count(topics, topic) == 0) continue;
    SourceStatus& source = status.sources[topic] = {state.unread, state.alert};
    for (int each = 0; each <= int(sources::Outcome::dead_letter); ++each) {
      const auto outcome = sources::Outcome(each);
      source.messages[outcome] = state.counts[std::string(name_of(outcome))];
    }
    if (!state.alert.empty())
      status.alerts.push_back(fmt::format("source {} is not being read: {}", topic, state.alert));
  }
}

}  // namespace

StreamStatus status_of(erasure::Database& database) {
  const store::Store& store = database.store;
  StreamStatus status;
  database.read([&](sql::Transaction& tx) {
    status = {};
    if (const auto why = erasure::why_silent(tx, database)) {
      status.has_name_conflict = true;
      status.alerts.push_back(fmt::format("{}; {}", *why, erasure::adopt_hint));
    }
    const std::string alert = store::read_stream_alert(tx, store);
    status.dead_letters = store::count_dead_letters(tx, store);
    if (!alert.empty()) status.alerts.push_back(alert + "; see `sexton stream rewind --help`");
    if (status.dead_letters > 0) {
      status.alerts.push_back(
          fmt::format("events that could not be used: {}; see `sexton dead-letters list`",
                      status.dead_letters));
    }
    const Instant now = tx.inspector().now();
    add_outbox(tx, store, now, status);
    add_peers(tx, store, now, status);
    add_sources(tx, database, status);
  });
  return status;
}

}  // namespace sexton::sync
