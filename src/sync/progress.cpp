#include "sync/progress.h"

#include <algorithm>
#include <array>

namespace sexton::sync {

using protocol::Reply;
using store::Status;

bool Progress::is_settled(bool until_purged) const {
  return std::ranges::all_of(tombstones, [&](const store::Tombstone& tombstone) {
    const store::ProtocolState& protocol_state = tombstone.protocol_state;
    if (!protocol_state.is_open() || tombstone.status == Status::blocked) return true;
    // Until a deletion is reviewed, its cascaded entities have not been announced.
    const bool is_reviewed =
        !protocol_state.review_at || protocol_state.review_at == tombstone.purge_at;
    return !until_purged && is_reviewed && protocol_state.waiting_for.empty();
  });
}

Progress progress_of(erasure::Run& run, const store::Ids& deletions) {
  Progress progress;
  std::map<std::string, store::DelayCauses> delays;
  run.database.read([&](sql::Transaction& tx) {
    progress.tombstones = store::read_tombstones(tx, run.store(), deletions, sql::Lock::none);
    store::Names event_ids;
    for (const store::Tombstone& each : progress.tombstones) event_ids.push_back(each.event_id);
    delays = store::find_delay_causes(tx, run.store(), event_ids);
  });
  for (const store::Tombstone& tombstone : progress.tombstones) {
    std::map<std::string, Reply> own;
    for (const auto& [name, vote] : tombstone.protocol_state.votes) {
      if (vote.reply != Reply::none) own[name] = vote.reply;
    }
    for (const std::string& name : tombstone.protocol_state.waiting_for) {
      own.try_emplace(name, Reply::none);
      progress.delays.insert(delays[tombstone.event_id].extract(name));
    }
    for (const auto& [name, reply] : own) {
      Reply& least = progress.services.try_emplace(name, reply).first->second;
      least = std::min(least, reply);
    }
  }
  return progress;
}

std::string name_of(Reply reply) {
  constexpr std::array names{"waiting", "refused", "marked", "agreed", "purged", "restored"};
  return names.at(std::size_t(reply));
}

}  // namespace sexton::sync
