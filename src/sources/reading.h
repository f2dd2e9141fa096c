#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "config/sources.h"

// Reads the messages of other systems' topics. Nothing in this library does I/O.
namespace sexton::sources {

// The most bytes that a message's payload or key may have, and the most levels of its JSON.
inline constexpr std::size_t largest_message = std::size_t{2} << 20;
inline constexpr std::size_t deepest_nesting = 64;

struct Message {
  std::string key;
  std::map<std::string, std::string> headers;
  std::string payload;  // empty if it is null
};

// What is known here about the column that holds an entity's ID or tenant.
struct KeyColumn {
  // Debezium writes bytes and decimal numbers in Base64.
  enum class Type { other, bytes, decimal };

  std::string name;  // empty if the entity's table is not in this database
  Type type = Type::other;
};

// A source, with what the entity's definition adds to it.
struct Rule {
  config::Source source;  // with the mark of the entity's table, if it has none of its own
  KeyColumn id;
  std::optional<KeyColumn> tenant;  // set if the tenant is part of the entity's identity
};

// What a message says about one entity.
struct Change {
  enum class Kind {
    deleted,       // its row has gone
    marked,        // its row was soft-deleted
    found_marked,  // its row was changed, and is soft-deleted since then or since earlier
    alive,         // its row was inserted or changed, and is not soft-deleted
    found_alive,   // a snapshot has its row, which is not soft-deleted
  };

  Kind kind = Kind::deleted;
  std::string id;
  std::string tenant;
  bool was_live = false;  // before it was marked, and not in a third state such as "suspended"
  std::string digest;     // the same in each repeat of this change

  // A change event's time and place in its database's log, and when the connector wrote the event.
  // Of two places in one log, the later is the greater text. Times are in milliseconds.
  std::optional<std::int64_t> changed_at;
  std::string log_position;
  std::optional<std::int64_t> emitted_at;

  bool is_deletion() const { return kind != Kind::alive && kind != Kind::found_alive; }
};

// What came of a message. Of two outcomes for one message, the later in this list is counted.
enum class Outcome {
  unmatched,  // it is not about a deletion
  null_payload,
  snapshot,
  no_mark,  // the changed row lacks the mark's column
  repeated,
  alive,  // the entity that it deletes is alive now
  already_deleted,
  restored,
  deleted,
  dead_letter,
};

// Its name in `status` and in metrics.
std::string_view name_of(Outcome outcome);

constexpr bool is_ignored(Outcome outcome) {
  return outcome < Outcome::restored;
}

struct Reading {
  Outcome outcome = Outcome::unmatched;  // if there is no change, or the change has no effect
  std::optional<Change> change;
  std::string fault;  // why it is a dead letter; it never quotes the message
};

Reading read(const Rule& rule, const Message& message);

}  // namespace sexton::sources
