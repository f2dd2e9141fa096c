#include "erasure/locked_deletions.h"

#include <algorithm>

namespace sexton::erasure {

void note_locked(Run& run, const store::Ids& deletions) {
  if (deletions.empty()) return;
  store::Tombstones tombstones;
  run.batch([&](sql::Transaction& tx) {
    tombstones = store::read_tombstones(tx, run.store(), deletions, sql::Lock::wait);
    std::erase_if(tombstones,
                  [](const auto& tombstone) { return tombstone.status != store::Status::pending; });
    for (store::Tombstone& tombstone : tombstones) tombstone.note = store::locked_note;
    store::save_tombstones(tx, run.store(), tombstones);
    return Counts();
  });
  for (const store::Tombstone& tombstone : tombstones) {
    if (std::ranges::count(run.summary.waiting, tombstone.name(), &UnfinishedDeletion::name) == 0)
      run.summary.waiting.push_back({tombstone.name(), tombstone.note});
  }
  run.summary.halt = cascade::Halt::contended;
}

}  // namespace sexton::erasure
