#include "sync/subscriber_votes.h"

#include <fmt/core.h>

#include <set>

#include "store/notices.h"
#include "store/subscribers.h"

namespace sexton::sync {
namespace {

using protocol::Reply;

// The replies to one deletion's announcements of one type of entity.
struct Replies {
  std::int64_t announced = 0;
  std::map<std::string, std::map<Reply, std::int64_t>> counts;  // by service
  std::map<std::string, std::string> refusals;
};

// By the deletion's event, and then by type.
using Tallies = std::map<std::string, std::map<std::string, Replies>>;

store::Names own_events(const store::Tombstones& tombstones) {
  store::Names ids;
  for (const store::Tombstone& tombstone : tombstones) {
    if (!tombstone.is_received()) ids.push_back(tombstone.event_id);
  }
  return ids;
}

void tally_notices(sql::Transaction& tx, const store::Store& store, const store::Names& causes,
                   Tallies& tallies) {
  if (causes.empty()) return;
  for (const store::NoticeCount& each : store::count_notices(tx, store, causes))
    tallies[each.cause][each.entity_type].announced += each.count;
  for (const store::ReplyCount& each : store::count_replies(tx, store, causes)) {
    Replies& tally = tallies[each.notices.cause][each.notices.entity_type];
    tally.counts[each.service][each.reply] += each.notices.count;
    if (each.reply == Reply::refused) tally.refusals.emplace(each.service, each.refusal);
  }
}

}  // namespace

SubscriberVotes::SubscriberVotes(const erasure::Run& run, sql::Transaction& tx)
    : run_(run), tx_(tx) {
  const store::Subscribers subscribers = store::read_subscribers(tx, run.store());
  for (const graph::Entity& entity : run.entities()) {
    by_type_[entity.name()] =
        store::audience_of(subscribers, entity.name(), entity.config->require);
  }
}

const store::Names& SubscriberVotes::of(const std::string& entity_type) const {
  static const store::Names nobody;
  const auto found = by_type_.find(entity_type);
  return found == by_type_.end() ? nobody : found->second;
}

store::Names SubscriberVotes::with_notices(const store::Tombstones& tombstones) const {
  store::Names ids;
  for (const store::Tombstone& tombstone : tombstones) {
    const erasure::ClaimPoint* point = run_.model().point_of(tombstone.entity_type);
    if (point == nullptr || point->takes_entities) ids.push_back(tombstone.event_id);
  }
  return ids;
}

std::vector<Votes> SubscriberVotes::poll(const store::Tombstones& tombstones,
                                         const std::vector<Reply>& needed) {
  Tallies tallies;
  std::map<std::string, Replies*> roots;
  for (const store::Tombstone& tombstone : tombstones) {
    if (tombstone.is_received()) continue;
    roots[tombstone.event_id] = &tallies[tombstone.event_id][tombstone.entity_type];
    roots[tombstone.event_id]->announced = 1;
  }
  for (const store::Answer& answer :
       store::read_answers(tx_, run_.store(), own_events(tombstones))) {
    Replies& tally = *roots.at(answer.event_id);
    ++tally.counts[answer.service][answer.reply];
    if (answer.reply == Reply::refused) tally.refusals.emplace(answer.service, answer.detail);
  }
  tally_notices(tx_, run_.store(), with_notices(tombstones), tallies);

  std::vector<Votes> votes(tombstones.size());
  for (std::size_t i = 0; i < tombstones.size(); ++i) {
    std::set<std::string> missing;
    for (auto& [type, tally] : tallies[tombstones[i].event_id]) {
      for (const std::string& name : of(type)) {
        std::int64_t enough = 0;
        for (const auto& [reply, count] : tally.counts[name])
          enough += reply >= needed[i] ? count : 0;
        if (enough < tally.announced) missing.insert(name);
        if (!tally.refusals.contains(name) || !votes[i].refusal.empty()) continue;
        votes[i].refusal = fmt::format("{} refuses: {}", name, tally.refusals[name]);
      }
    }
    votes[i].waiting_for = {missing.begin(), missing.end()};
  }
  return votes;
}

std::vector<protocol::ServiceCounts> SubscriberVotes::roll_up(const store::Tombstones& tombstones) {
  const store::Store& store = run_.store();
  std::map<std::string, protocol::ServiceCounts> sums;
  const auto add_up = [&](const store::Names& event_ids, const auto& cause_of) {
    for (const store::Answer& answer : store::read_answers(tx_, store, event_ids)) {
      if (answer.reply != Reply::purged) continue;
      protocol::ServiceCounts& sum = sums[cause_of(answer.event_id)];
      for (const auto& [name, counts] : store::read_services(answer.detail)) add(sum[name], counts);
    }
  };
  add_up(own_events(tombstones), std::identity());
  store::for_each_page(tx_, store, with_notices(tombstones), [&](const store::Notices& page) {
    std::map<std::string, std::string> causes;
    store::Names ids;
    for (const store::Notice& notice : page)
      causes[ids.emplace_back(notice.event_id)] = notice.cause;
    add_up(ids, [&](const std::string& id) { return causes.at(id); });
  });
  std::vector<protocol::ServiceCounts> all;
  for (const store::Tombstone& tombstone : tombstones)
    all.push_back(std::move(sums[tombstone.event_id]));
  return all;
}

}  // namespace sexton::sync
