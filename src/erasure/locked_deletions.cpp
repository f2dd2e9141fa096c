#include "erasure/locked_deletions.h"

#include <algorithm>

namespace sexton::erasure {

void note_locked(Run& run, const store::Ids& deletions) {
  if (deletions.empty()) return;
  store::Tombstones tombstones;
  run.batch([&](sql::Transaction& tx) {
    store::Transitions transitions(tx, run.store());
    tombstones = transitions.lock(deletions);
    std::erase_if(tombstones,
                  [](const auto& tombstone) { return tombstone.status != store::Status::pending; });
    for (store::Tombstone& each : tombstones) transitions.apply(each, store::input::LockMet());
    transitions.save();
    return Counts();
  });
  for (const store::Tombstone& tombstone : tombstones) {
    if (std::ranges::count(run.summary.waiting, tombstone.name(), &UnfinishedDeletion::name) == 0)
      run.summary.waiting.push_back({tombstone.name(), tombstone.note});
  }
  run.summary.halt = cascade::Halt::contended;
}

}  // namespace sexton::erasure
