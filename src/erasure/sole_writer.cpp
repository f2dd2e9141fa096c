#include "erasure/sole_writer.h"

#include <algorithm>

#include "sql/dialect.h"

namespace sexton::erasure {

void SoleWriter::begin_batch(sql::Transaction& tx) {
  const auto numbers = tx.dialect().open_transactions().writer_numbers(tx);
  if (!numbers) return;
  oldest_open_ = oldest_open_.value_or(numbers->oldest_open);
  own_writers_.insert(numbers->own);
}

// A late writer's number would lie between the oldest that was open and the one that is taken here.
store::Ids SoleWriter::needing_search(Database& database, store::Ids deletions) {
  const auto is_noted = [&](std::int64_t id) { return deletions_.contains(id); };
  if (!oldest_open_ || std::ranges::none_of(deletions, is_noted)) return deletions;
  if (!was_alone_.has_value()) {
    database.write([&, oldest = *oldest_open_](sql::Transaction& tx) {
      const auto numbers = tx.dialect().open_transactions().writer_numbers(tx);
      was_alone_ = numbers && numbers->own - oldest == std::ssize(own_writers_);
    });
  }
  if (was_alone_.value_or(false)) std::erase_if(deletions, is_noted);
  return deletions;
}

}  // namespace sexton::erasure
