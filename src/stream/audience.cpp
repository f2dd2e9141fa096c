#include "stream/audience.h"

#include <fmt/core.h>

#include <set>

#include "state/notices.h"
#include "state/subscribers.h"

namespace sexton::stream {
namespace {

using sql::Sql;
using state::Reply;

// The replies to one deletion's announcements of one type of entity.
struct Replies {
  std::int64_t announced = 0;
  std::map<std::string, std::map<Reply, std::int64_t>> counts;  // by service
  std::map<std::string, std::string> refusals;
};

// By the deletion's event, and then by type.
using Tallies = std::map<std::string, std::map<std::string, Replies>>;

state::Names own_events(const state::Tombstones& stones) {
  state::Names ids;
  for (const state::Tombstone& stone : stones) {
    if (!stone.is_received()) ids.push_back(stone.event_id);
  }
  return ids;
}

// The database adds these up, since one deletion may take a million entities along.
void tally_notices(sql::Transaction& tx, const state::Store& store, const state::Names& causes,
                   Tallies& tallies) {
  if (causes.empty()) return;
  const Sql standing("n.cause IN {} AND n.word <> {}", store.list(causes),
                     state::value_of(state::Word::withdrawn));
  const sql::Rows totals =
      tx.query(Sql("SELECT n.cause, n.entity_type, count(*) FROM {} AS n WHERE {} GROUP BY "
                   "n.cause, n.entity_type",
                   store.table("notice"), standing));
  std::string cause;
  std::string type;
  for (std::size_t row = 0; row < totals.size(); ++row) {
    std::int64_t announced = 0;
    state::Fields(totals, row) >> cause >> type >> announced;
    tallies[cause][type].announced += announced;
  }
  const sql::Rows replies = tx.query(
      Sql("SELECT n.cause, n.entity_type, a.service, a.reply, count(*), min(CASE WHEN a.reply = {} "
          "THEN a.detail END)"
          " FROM {} AS n JOIN {} AS a ON a.event_id = n.event_id WHERE {} GROUP BY n.cause, "
          "n.entity_type, a.service, a.reply",
          state::value_of(Reply::refused), store.table("notice"), store.table("answer"), standing));
  for (std::size_t row = 0; row < replies.size(); ++row) {
    state::Answer answer;
    std::int64_t count = 0;
    state::Fields(replies, row) >> cause >> type >> answer.service >> answer.reply >> count >>
        answer.detail;
    Replies& tally = tallies[cause][type];
    tally.counts[answer.service][answer.reply] += count;
    if (answer.reply == Reply::refused) tally.refusals.emplace(answer.service, answer.detail);
  }
}

}  // namespace

Audience::Audience(const erasure::Service& service, sql::Transaction& tx)
    : service_(service), tx_(tx) {
  const state::Subscribers subscribers = state::read_subscribers(tx, service.store());
  for (const graph::Entity& entity : service.entities()) {
    by_type_[entity.name()] =
        state::audience_of(subscribers, entity.name(), entity.config->require);
  }
}

const state::Names& Audience::of(const std::string& entity_type) const {
  static const state::Names nobody;
  const auto found = by_type_.find(entity_type);
  return found == by_type_.end() ? nobody : found->second;
}

state::Names Audience::with_notices(const state::Tombstones& stones) const {
  state::Names ids;
  for (const state::Tombstone& stone : stones) {
    const erasure::Point* point = service_.model().point_of(stone.entity_type);
    if (point == nullptr || point->takes_entities) ids.push_back(stone.event_id);
  }
  return ids;
}

std::vector<Poll> Audience::poll(const state::Tombstones& stones,
                                 const std::vector<Reply>& needed) {
  Tallies tallies;
  std::map<std::string, Replies*> roots;
  for (const state::Tombstone& stone : stones) {
    if (stone.is_received()) continue;
    roots[stone.event_id] = &tallies[stone.event_id][stone.entity_type];
    roots[stone.event_id]->announced = 1;
  }
  for (const state::Answer& answer :
       state::read_answers(tx_, service_.store(), own_events(stones))) {
    Replies& tally = *roots.at(answer.event_id);
    ++tally.counts[answer.service][answer.reply];
    if (answer.reply == Reply::refused) tally.refusals.emplace(answer.service, answer.detail);
  }
  tally_notices(tx_, service_.store(), with_notices(stones), tallies);

  std::vector<Poll> polls(stones.size());
  for (std::size_t i = 0; i < stones.size(); ++i) {
    std::set<std::string> missing;
    for (auto& [type, tally] : tallies[stones[i].event_id]) {
      for (const std::string& name : of(type)) {
        std::int64_t enough = 0;
        for (const auto& [reply, count] : tally.counts[name])
          enough += reply >= needed[i] ? count : 0;
        if (enough < tally.announced) missing.insert(name);
        if (!tally.refusals.contains(name) || !polls[i].refusal.empty()) continue;
        polls[i].refusal = fmt::format("{} refuses: {}", name, tally.refusals[name]);
      }
    }
    polls[i].waiting_for = {missing.begin(), missing.end()};
  }
  return polls;
}

std::vector<state::ServiceCounts> Audience::roll_up(const state::Tombstones& stones) {
  const state::Store& store = service_.store();
  std::map<std::string, state::ServiceCounts> sums;
  const auto add_up = [&](const state::Names& event_ids, const auto& cause_of) {
    for (const state::Answer& answer : state::read_answers(tx_, store, event_ids)) {
      if (answer.reply != Reply::purged) continue;
      state::ServiceCounts& sum = sums[cause_of(answer.event_id)];
      for (const auto& [name, counts] : state::read_services(answer.detail)) add(sum[name], counts);
    }
  };
  add_up(own_events(stones), std::identity());
  state::for_each_page(tx_, store, with_notices(stones), [&](const state::Notices& page) {
    std::map<std::string, std::string> causes;
    state::Names ids;
    for (const state::Notice& notice : page)
      causes[ids.emplace_back(notice.event_id)] = notice.cause;
    add_up(ids, [&](const std::string& id) { return causes.at(id); });
  });
  std::vector<state::ServiceCounts> all;
  for (const state::Tombstone& stone : stones) all.push_back(std::move(sums[stone.event_id]));
  return all;
}

}  // namespace sexton::stream
