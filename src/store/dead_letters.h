#pragma once

#include <string>
#include <vector>

#include "store/tombstones.h"

namespace sexton::store {

// A message that could not be used.
struct DeadLetter {
  std::int64_t id = 0;
  std::string place;   // `entity-deletions/3@1207`
  std::string sender;  // the service whose own topic it was in, if any
  std::string payload;
  std::string cause;
  Instant created_at;

  // These are set for a message of a source. `headers` is JSON, and has its key too.
  std::string topic;
  std::string headers;

  // Changes with its cause.
  std::string version() const;
};

using DeadLetters = std::vector<DeadLetter>;

// If the same message is stored already, only its cause is updated. An oversized event of the
// stream is cut to just over the limit.
void save_dead_letters(sql::Transaction& tx, const Store& store, const DeadLetters& dead_letters);

// By rising id. It leaves out the messages of sources, which may hold the contents of rows.
DeadLetters find_dead_letters(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                              std::int64_t limit);

void delete_dead_letter(sql::Transaction& tx, const Store& store, std::int64_t id);

// The dead letter with this id and its whole message, if there is one.
DeadLetters find_dead_letter(sql::Transaction& tx, const Store& store, std::int64_t id);

// Those of `wanted` that exist, or all ids if `wanted` is empty, in rising order.
Ids dead_letter_ids(sql::Transaction& tx, const Store& store, const Ids& wanted);

Ids dead_letters_with_cause(sql::Transaction& tx, const Store& store, const std::string& cause);

std::int64_t count_dead_letters(sql::Transaction& tx, const Store& store);

}  // namespace sexton::store
