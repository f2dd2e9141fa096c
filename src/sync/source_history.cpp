#include "sync/source_history.h"

#include <algorithm>

namespace sexton::sync {
namespace {

using ChangeKind = sources::Change::Kind;

// Debezium's events need a digest only while their order is in doubt. An application's own events
// have no order, and one entity seldom has more than a few deletions.
constexpr std::size_t most_digests = 16;

bool has_order(const sources::Change& change) {
  return change.changed_at || !change.log_position.empty();
}

// The log's positions start again after a migration, and MySQL's times are those at which the
// statements began. A change is therefore older only if its time and its position agree on that.
bool is_older(const store::LastChange& last, const sources::Change& change) {
  const bool has_times = last.changed_at && change.changed_at;
  if (last.log_position.empty() || last.log_position.size() != change.log_position.size())
    return has_times && change.changed_at < last.changed_at;
  return change.log_position < last.log_position &&
         (!has_times || change.changed_at <= last.changed_at);
}

}  // namespace

bool is_replay(const store::LastChange& last, const sources::Change& change) {
  // A snapshot has no place among the changes, but one that was written later shows a later state.
  if (change.kind == ChangeKind::found_alive)
    return !last.emitted_at || change.emitted_at <= last.emitted_at;
  return is_older(last, change) || std::ranges::count(last.digests, change.digest) > 0;
}

void remember(store::LastChange& last, const sources::Change& change) {
  using State = store::LastChange::State;
  const State before = last.state;
  last.state = !change.is_deletion()                ? State::alive
               : change.kind == ChangeKind::deleted ? State::deleted
                                                    : State::marked;
  if (change.kind == ChangeKind::found_alive) return;
  last.changed_at = change.changed_at;
  last.log_position = change.log_position;
  last.emitted_at = change.emitted_at;
  if (!change.is_deletion() && (before == State::alive || !has_order(change))) return;
  if (last.digests.size() == most_digests) last.digests.erase(last.digests.begin());
  last.digests.push_back(change.digest);
}

}  // namespace sexton::sync
