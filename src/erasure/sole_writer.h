#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "erasure/database.h"
#include "store/tombstones.h"

namespace sexton::erasure {

// Finds out whether a purge was the server's only writer. If it was, no row can have come late, and
// the rows that it deleted need not be read again.
class SoleWriter {
 public:
  // Called at the start of each of the purge's transactions, before it reads the trees.
  void begin_batch(sql::Transaction& tx);

  // Notes a deletion that has claims only on the rows which the purge itself has deleted.
  void add(std::int64_t deletion) { deletions_.insert(deletion); }

  // Returns those of `deletions` that may have late rows. Every transaction that was open during
  // their purge must have ended.
  store::Ids needing_search(Database& database, store::Ids deletions);

 private:
  std::optional<std::int64_t> oldest_open_;  // when the first batch began
  std::set<std::int64_t> own_writers_;
  std::set<std::int64_t> deletions_;
  std::optional<bool> was_alone_;
};

}  // namespace sexton::erasure
