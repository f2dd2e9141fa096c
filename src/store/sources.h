#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "store/positions.h"

// What this database has read of other systems' topics. Writers must hold the lock on
// sexton_counter.
namespace sexton::store {

// A row of sexton_source, which describes one topic.
struct SourceState {
  std::string rules;  // a digest of the config by which it was read
  Positions positions;
  std::int64_t unread = 0;                     // offsets that were left, at the last read
  std::string alert;                           // why it cannot be read
  std::map<std::string, std::int64_t> counts;  // messages, by outcome
};

// By topic.
std::map<std::string, SourceState> read_sources(sql::Transaction& tx, const Store& store);

void save_source(sql::Transaction& tx, const Store& store, const std::string& topic,
                 const SourceState& state);

// Makes the next run read every topic from its earliest message.
void rewind_sources(sql::Transaction& tx, const Store& store);

// A row of sexton_source_change: the latest that one topic has said of an entity. It is kept from
// the entity's first deletion on, so that an older or repeated message is recognised.
struct LastChange {
  enum class State : std::uint8_t { alive, marked, deleted };  // the numbers are stored

  State state = State::alive;
  std::optional<std::int64_t> changed_at;  // these three are as in sources::Change
  std::string log_position;
  std::optional<std::int64_t> emitted_at;
  Names digests;              // of the last few changes
  bool has_returned = false;  // it has been alive since the last deletion that was acted on
  std::int64_t deletion = 0;  // the tombstone that covers that deletion
};

// By a digest of the topic and the entity.
using LastChanges = std::map<std::string, LastChange>;

LastChanges read_last_changes(sql::Transaction& tx, const Store& store, const Names& digests);
void save_last_changes(sql::Transaction& tx, const Store& store, const LastChanges& changes);

}  // namespace sexton::store
