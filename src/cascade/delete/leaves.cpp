#include "cascade/delete/leaves.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "cascade/plan/statements.h"

namespace sexton::cascade {
namespace {

using Shares = std::vector<std::int64_t>;

// Beside the work for this many keys a round trip costs nothing, and waiting statements take
// memory.
constexpr std::size_t most_keys_waiting = 10'000;

// Whether a referring value is always the very bytes of its key.
bool is_spelt_alike(const Step& step) {
  const sql::Column& near = *step.near().columns.front();
  const sql::Column& far = *step.far().columns.front();
  const bool is_plain_text =
      near.type == far.type && near.type_class == sql::TypeClass::text && near.collation.empty();
  return step.key.size() == 1 && near.type_class == far.type_class &&
         (near.type_class == sql::TypeClass::integer || near.type_class == sql::TypeClass::uuid ||
          is_plain_text);
}

Shares counted_by_delete(const Batch& batch, const sql::Sql& statement, const sql::Rows& keys,
                         std::int64_t room) {
  absl::flat_hash_map<std::string, std::size_t> places;
  for (std::size_t key = 0; key < keys.size(); ++key)
    places.try_emplace(std::string(keys.at(key, 0).bytes), key);
  const sql::Rows rows = batch.tx.query(statement);
  Shares shares(keys.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    shares[places[std::string(rows.at(row, 0).bytes)]] += rows.at(row, 1).integer();
    room -= rows.at(row, 1).integer();
  }
  if (room < 0) throw Overflow();
  return shares;
}

// Two keys can lead to one row, and a writer can come between the count and the delete. The shares
// then add up all the same.
Shares counted_first(const Batch& batch, const Step& step, const sql::Sql& filter,
                     const sql::Rows& keys, std::int64_t room) {
  const sql::Rows tally = batch.tx.query(statements::count_by_key(batch.dialect(), step, keys));
  for (std::size_t row = 0; row < tally.size(); ++row) room -= tally.at(row, 1).integer();
  if (room < 0) throw Overflow();
  std::int64_t left = batch.tx.execute(batch.dialect().remove(step.far().relation, filter, 0));
  Shares shares(keys.size());
  for (std::size_t row = 0; row < tally.size(); ++row) {
    const std::int64_t own = std::min(left, tally.at(row, 1).integer());
    shares.at(tally.at(row, 0).integer()) = own;
    left -= own;
  }
  shares.front() += left;
  return shares;
}

}  // namespace

void LeafDeleter::add(const Step& step, const sql::Rows& keys) {
  count(step, 0);
  if (keys.empty() || (batch_.defers && batch_.defers(step, keys))) return;
  const sql::Dialect& dialect = batch_.dialect();
  const sql::Relation relation = step.far().relation;
  const sql::Sql filter = statements::linked(dialect, step, keys);
  const std::int64_t limit = std::max<std::int64_t>(room_, 0) + 1;
  const bool counts_first = batch_.dry_run || batch_.mode != BatchMode::quick;
  if (counts_first) {
    const std::int64_t rows =
        batch_.tx.query(statements::count(dialect, relation, filter, limit)).at(0, 0).integer();
    if (batch_.dry_run || rows >= limit) return count(step, rows);
  }
  steps_.push_back(&step);
  statements_.push_back(dialect.remove(relation, filter, limit));
  keys_ += keys.size();
  if (counts_first || keys_ >= most_keys_waiting) flush();
}

void LeafDeleter::flush() {
  if (statements_.empty()) return;
  const std::vector<std::int64_t> rows = batch_.tx.pipeline(statements_).matched;
  for (std::size_t i = 0; i < rows.size(); ++i) count(*steps_[i], rows[i]);
  steps_.clear();
  statements_.clear();
  keys_ = 0;
}

void LeafDeleter::count(const Step& step, std::int64_t rows) {
  if (rows > std::max<std::int64_t>(room_, 0)) throw Overflow();
  counts_[batch_.plan.families[step.family].table->label].deleted += rows;
  room_ -= rows;
}

Shares delete_leaves_by_key(const Batch& batch, const Step& step, const sql::Rows& keys,
                            std::int64_t room) {
  if (keys.empty()) return {};
  const sql::Sql filter = statements::linked(batch.dialect(), step, keys);
  const sql::Sql at_once =
      batch.dialect().remove_and_count(step.far().relation, filter, *step.far().columns.front());
  // A lone key is counted first, since it may be a parent of millions.
  const bool is_quick =
      batch.mode == BatchMode::quick && keys.size() > 1 && !at_once.empty() && is_spelt_alike(step);
  return is_quick ? counted_by_delete(batch, at_once, keys, room)
                  : counted_first(batch, step, filter, keys, room);
}

}  // namespace sexton::cascade
