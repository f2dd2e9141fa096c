#include "stream/progress.h"

#include <algorithm>
#include <array>

namespace sexton::stream {

using state::Reply;
using state::Status;

bool Progress::is_settled(bool until_purged) const {
  return std::ranges::all_of(stones, [&](const state::Tombstone& stone) {
    const state::Talk& talk = stone.talk;
    if (!talk.is_open() || stone.status == Status::blocked) return true;
    // Until it is reviewed, the entities that go with it have not been announced.
    const bool is_reviewed = !talk.review_at || talk.review_at == stone.purge_at;
    return !until_purged && is_reviewed && talk.waiting_for.empty();
  });
}

Progress progress_of(erasure::Service& service, const state::Ids& deletions) {
  Progress progress;
  std::map<std::string, std::map<std::string, Reply>> replies;  // by event, and then by service
  service.site.read([&](sql::Transaction& tx) {
    progress.stones = state::read_tombstones(tx, service.store(), deletions, sql::Lock::none);
    state::Names events;
    for (const state::Tombstone& stone : progress.stones) events.push_back(stone.event_id);
    for (const state::Answer& answer : state::read_answers(tx, service.store(), events)) {
      replies[answer.event_id][answer.service] = answer.reply;
    }
  });
  for (const state::Tombstone& stone : progress.stones) {
    std::map<std::string, Reply>& own = replies[stone.event_id];
    for (const std::string& name : stone.talk.waiting_for) own.try_emplace(name, Reply::none);
    for (const auto& [name, reply] : own) {
      Reply& least = progress.services.try_emplace(name, reply).first->second;
      least = std::min(least, reply);
    }
  }
  return progress;
}

std::string name_of(Reply reply) {
  constexpr std::array names{"waiting", "refused", "marked", "agreed", "purged"};
  return names.at(std::size_t(reply));
}

}  // namespace sexton::stream
