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

using RepliesByType = std::map<std::string, Replies>;
using Tallies = std::map<std::string, RepliesByType>;  // by the deletion's event

void tally_own(const store::Tombstone& tombstone, RepliesByType& tallies) {
  Replies& tally = tallies[tombstone.entity_type];
  ++tally.announced;
  for (const auto& [name, vote] : tombstone.protocol_state.votes) {
    if (vote.reply != Reply::none) ++tally.counts[name][vote.reply];
    if (vote.reply == Reply::refused) tally.refusals.emplace(name, vote.reason);
  }
}

bool has_all(const Replies& tally, const std::string& service, Reply needed) {
  std::int64_t enough = 0;
  if (const auto counts = tally.counts.find(service); counts != tally.counts.end()) {
    for (const auto& [reply, count] : counts->second)
      enough += protocol::satisfies(reply, needed) ? count : 0;
  }
  return enough >= tally.announced;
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

bool SubscriberVotes::has_notices(const store::Tombstone& tombstone) const {
  const erasure::ClaimPoint* point = run_.model().point_of(tombstone.entity_type);
  return point == nullptr || point->takes_entities;
}

std::vector<Votes> SubscriberVotes::poll(const store::Tombstones& tombstones,
                                         const std::vector<Reply>& needed) {
  store::Names causes;
  for (const store::Tombstone& each : tombstones) {
    if (has_notices(each)) causes.push_back(each.event_id);
  }
  Tallies tallies;
  tally_notices(tx_, run_.store(), causes, tallies);

  std::vector<Votes> votes(tombstones.size());
  for (std::size_t i = 0; i < tombstones.size(); ++i) {
    const store::Tombstone& tombstone = tombstones[i];
    RepliesByType own = causes.empty() ? RepliesByType() : std::move(tallies[tombstone.event_id]);
    if (!tombstone.is_received()) tally_own(tombstone, own);
    std::set<std::string> missing;
    std::set<std::string> departed;
    std::set<std::string> silent;
    for (const auto& [name, vote] : tombstone.protocol_state.votes) silent.insert(name);
    for (auto& [type, tally] : own) {
      for (const std::string& name : of(type)) {
        silent.erase(name);
        if (!has_all(tally, name, needed[i])) missing.insert(name);
        if (!tally.refusals.contains(name) || !votes[i].refusal.empty()) continue;
        votes[i].refusal = fmt::format("{} refuses: {}", name, tally.refusals[name]);
      }
      for (const auto& [name, counts] : tally.counts) {
        silent.erase(name);
        if (!missing.contains(name) && !has_all(tally, name, needed[i])) departed.insert(name);
      }
    }
    // A service that was awaited only for entities which have since left the tree is still there.
    for (const auto& [type, names] : by_type_) {
      if (type == tombstone.entity_type) continue;
      for (const std::string& name : names) silent.erase(name);
    }
    departed.merge(silent);
    votes[i].waiting_for = {missing.begin(), missing.end()};
    votes[i].departed = {departed.begin(), departed.end()};
  }
  return votes;
}

std::map<std::string, store::Answer> SubscriberVotes::roll_up(
    const std::vector<const store::Tombstone*>& some) {
  store::Names event_ids;
  for (const store::Tombstone* each : some) {
    if (has_notices(*each)) event_ids.push_back(each->event_id);
  }
  std::map<std::string, store::Answer> sums;
  store::for_each_page(tx_, run_.store(), event_ids, [&](const store::Notices& page) {
    std::map<std::string, std::string> causes;
    store::Names ids;
    for (const store::Notice& notice : page)
      causes[ids.emplace_back(notice.event_id)] = notice.cause;
    for (store::Answer& answer : store::read_answers(tx_, run_.store(), ids)) {
      if (answer.reply != Reply::purged) continue;
      store::Answer& sum = sums[causes.at(answer.event_id)];
      for (const auto& [name, counts] : answer.purged) add(sum.purged[name], counts);
      sum.caveats.merge(answer.caveats);
    }
  });
  return sums;
}

// The counts go in before the step, which keeps a copy of the tombstone.
void take_answer(store::Transitions& transitions, store::Tombstone& tombstone,
                 const store::Answer& answer) {
  const store::input::AnswerReceived input{
      answer.service,
      {answer.reply, answer.number, answer.changed_at, answer.refusal},
      answer.caveats};
  // A deletion that was upgraded after it had finished has its counts, but no votes.
  const bool is_counted = tombstone.protocol_state.phase == store::Phase::finished &&
                          tombstone.services.contains(answer.service);
  if (protocol::is_first_report(tombstone, input) && !is_counted) {
    for (const auto& [name, counts] : answer.purged) {
      add(tombstone.reported[name], counts);
      if (tombstone.protocol_state.phase == store::Phase::finished)
        add(tombstone.services[name], counts);
    }
  }
  transitions.apply(tombstone, input);
}

}  // namespace sexton::sync
