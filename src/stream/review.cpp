#include "stream/review.h"

#include <algorithm>
#include <utility>

#include "cascade/survey.h"
#include "erasure/purge.h"
#include "sql/inspector.h"
#include "state/backlog.h"
#include "stream/audience.h"
#include "stream/cascaded.h"

namespace sexton::stream {
namespace {

using sql::Sql;
using state::Phase;
using state::Reply;
using state::Status;
using state::Tombstone;
using state::Tombstones;
using state::Word;

constexpr std::int64_t deletions_at_once = 2000;

// A subscriber that has said its final yes does not look again.
bool asks_for_obstacles(const Tombstone& stone, Instant now) {
  if (!stone.is_pending() || stone.is_irrevocable()) return false;
  if (stone.is_managed()) return stone.talk.reply != Reply::final;
  return stone.purge_at <= now && stone.talk.phase == Phase::agreeing;
}

Word word_for(const Case& each, Instant now) {
  const Tombstone& stone = each.stone;
  if (stone.status == Status::restoring || stone.status == Status::restored) return Word::withdrawn;
  if (!stone.is_pending()) return Word::ordered;
  if (stone.is_irrevocable()) return Word::deleted;
  if (stone.is_managed()) return stone.talk.heard;
  const bool is_ripe = stone.purge_at <= now && each.obstacle.empty();
  return is_ripe || stone.talk.told == Word::proposed ? Word::proposed : Word::deleted;
}

std::vector<Case> cases_of(erasure::Service& service, Tombstones stones, Instant now) {
  Tombstones asking;
  std::ranges::copy_if(stones, std::back_inserter(asking),
                       [&](const Tombstone& stone) { return asks_for_obstacles(stone, now); });
  std::map<std::int64_t, std::string> obstacles;
  if (!asking.empty() && cascade::can_be_blocked(service.model().plan))
    obstacles = erasure::find_obstacles(service, asking);
  std::vector<Case> cases;
  for (Tombstone& stone : stones) {
    Case& each = cases.emplace_back(Case{.stone = std::move(stone)});
    each.obstacle = obstacles[each.stone.id];
    each.word = word_for(each, now);
  }
  return cases;
}

Reply reply_to(Word word) {
  return word == Word::deleted    ? Reply::confirmed
         : word == Word::proposed ? Reply::final
                                  : Reply::purged;
}

// One transaction's decisions. It has the AuditLog, so no answer arrives in the middle of it.
class Verdicts {
 public:
  Verdicts(erasure::Service& service, sql::Transaction& tx, Instant read_at)
      : service_(service),
        tx_(tx),
        log_(service.site.audit_log(tx)),
        outbox_(service.site.outbox(tx, log_.now())),
        audience_(service, tx),
        read_at_(read_at) {}

  void run(const std::vector<Case>& cases) {
    const auto case_of = [&](const Tombstone& stone) -> const Case& {
      return *std::ranges::lower_bound(cases, stone.id, {},
                                       [](const Case& each) { return each.stone.id; });
    };
    state::Ids ids;
    for (const Case& each : cases) ids.push_back(each.stone.id);
    Tombstones stones = state::read_tombstones(tx_, service_.store(), ids, sql::Lock::wait);
    std::erase_if(stones,
                  [&](const Tombstone& stone) { return !case_of(stone).still_holds(stone); });
    std::vector<Reply> needed;
    for (const Tombstone& stone : stones) needed.push_back(reply_to(case_of(stone).word));
    const std::vector<Poll> polls = audience_.poll(stones, needed);

    Tombstones received;
    std::ranges::copy_if(stones, std::back_inserter(received), [](const Tombstone& stone) {
      return stone.is_received() && stone.is_pending();
    });
    undelivered_ = state::read_backlogs(tx_, service_.store(), received);

    Tombstones changed;
    for (std::size_t i = 0; i < stones.size(); ++i) {
      const Tombstone& before = stones[i];
      Tombstone stone = before;
      decide(stone, case_of(stone), polls[i]);
      if (stone.status == Status::purged && stone.talk.waiting_for.empty()) {
        finishing_.push_back(std::move(stone));
      } else if (stone.talk != before.talk || stone.status != before.status ||
                 stone.note != before.note) {
        changed.push_back(std::move(stone));
      }
    }
    finish();
    std::ranges::move(finishing_, std::back_inserter(changed));
    state::save_tombstones(tx_, service_.store(), changed);
    outbox_.save();
    log_.save();
  }

 private:
  void decide(Tombstone& stone, const Case& each, const Poll& poll) {
    state::Talk& talk = stone.talk;
    tell(stone, each.word);
    if (each.can_compare()) talk.stamp = each.stamp();
    talk.waiting_for = poll.waiting_for;
    if (each.word == Word::withdrawn) {
      talk.waiting_for.clear();
      talk.phase = Phase::finished;
    } else if (stone.is_pending() && talk.heard != Word::ordered) {
      weigh(stone, each, poll);
    }
    const bool is_in_grace = stone.is_pending() && !stone.is_managed() && stone.purge_at > read_at_;
    talk.review_at = is_in_grace ? std::optional(stone.purge_at) : std::nullopt;
  }

  void tell(Tombstone& stone, Word word) {
    const Word before = std::exchange(stone.talk.told, std::max(stone.talk.told, word));
    if (stone.is_received()) return;
    const bool is_restated = stone.talk.stamp == state::restate;
    if (word != Word::withdrawn && (before == Word::none || is_restated))
      outbox_.add(state::word_on(stone, Word::deleted));
    if (word == Word::deleted || (word == Word::proposed && audience_.is_empty(stone.entity_type)))
      return;
    if (word > before || is_restated) outbox_.add(state::word_on(stone, word));
  }

  void weigh(Tombstone& stone, const Case& each, const Poll& poll) {
    const std::string cause = stone.is_irrevocable()  ? ""
                              : each.obstacle.empty() ? poll.refusal
                                                      : each.obstacle;
    const bool is_agreed = cause.empty() && poll.waiting_for.empty();
    const bool is_due = stone.is_irrevocable() ? stone.purge_at <= read_at_
                                               : each.word == Word::proposed && is_agreed;
    const Phase before = std::exchange(
        stone.talk.phase, is_due && !stone.is_managed() ? Phase::cleared : Phase::agreeing);
    // Once it is cleared, it is the purge that says what blocks it.
    const bool is_the_purges = before == Phase::cleared && stone.talk.phase == Phase::cleared;
    const bool is_news = cause != stone.note;
    if (!cause.empty() && stone.status != Status::blocked)
      log_.add(state::entry_about("blocked", stone));
    if (!is_the_purges && (!cause.empty() || stone.status == Status::blocked)) {
      stone.set_status(cause.empty() ? Status::pending : Status::blocked, log_.now(), cause);
    }
    if (!stone.is_received()) return;
    if (!cause.empty() && (is_news || stone.talk.reply != Reply::refused))
      answer(stone, {.reply = Reply::refused, .refusal = cause});
    // Its last delivery asks for another review.
    if (is_agreed && !undelivered_.contains(stone.id) && stone.talk.reply != reply_to(each.word))
      answer(stone, {.reply = reply_to(each.word)});
  }

  void finish() {
    const std::vector<state::ServiceCounts> sums = audience_.roll_up(finishing_);
    for (std::size_t i = 0; i < finishing_.size(); ++i) {
      Tombstone& stone = finishing_[i];
      stone.talk.phase = Phase::finished;
      stone.talk.services = state::services_text(sums[i]);
      if (stone.is_received())
        answer(stone, {.reply = Reply::purged, .tables = stone.counts, .services = sums[i]});
    }
  }

  // Numbers go by the clock, so that they still rise after a backup is restored.
  void answer(Tombstone& stone, state::Event event) {
    state::Talk& talk = stone.talk;
    talk.reply = event.reply;
    talk.reply_number = std::max(talk.reply_number + 1,
                                 log_.now().time_since_epoch() / std::chrono::milliseconds(1));
    event.entity_type = stone.entity_type;
    event.entity_id = stone.entity_id;
    event.deletion = stone.event_id;
    event.root_event_id = talk.root_event_id;
    event.number = talk.reply_number;
    outbox_.add(std::move(event));
  }

  erasure::Service& service_;
  sql::Transaction& tx_;
  state::AuditLog log_;
  state::Outbox outbox_;
  Audience audience_;
  Instant read_at_;
  Tombstones finishing_;
  std::map<std::int64_t, state::Backlogs> undelivered_;
};

// Reviews the tombstones whose ids the query gives. Returns those ids; none if not caught up.
state::Ids review_page(erasure::Service& service, const Sql& query) {
  Tombstones stones;
  Instant now;
  service.site.read([&](sql::Transaction& tx) {
    now = tx.inspector().now();
    stones = state::read_tombstones(tx, service.store(), state::numbers_in(tx.query(query)),
                                    sql::Lock::none);
    if (!stones.empty() && !service.is_caught_up(tx)) stones.clear();
  });
  state::Ids ids = state::ids_of(stones);
  if (ids.empty()) return ids;
  service.pace().set_activity("answering");
  const std::vector<Case> cases = cases_of(service, std::move(stones), now);
  announce_cascaded(service, cases);
  service.batch([&](sql::Transaction& tx) {
    Verdicts verdicts(service, tx, now);
    if (service.is_caught_up(tx)) verdicts.run(cases);
    return Counts();
  });
  return ids;
}

}  // namespace

// One that is being marked is looked at afterwards.
Sql awaits_review(Instant now) {
  return Sql(
      "review_at <= {} AND (stage > 0 OR status NOT IN ('pending', 'blocked') OR heard = {})",
      state::value_of(now), state::value_of(Word::ordered));
}

std::int64_t review(erasure::Service& service, bool refusals_too) {
  if (!service.heard_to) return 0;
  const Sql table = service.store().table("tombstone");
  const Sql limit = Sql::number(deletions_at_once);
  for (state::Ids ids{0}; refusals_too && !ids.empty();) {
    ids = review_page(service, Sql("SELECT id FROM {} WHERE status = 'blocked' AND stage = 1 AND "
                                   "phase = 1 AND id > {} ORDER BY id LIMIT {}",
                                   table, Sql::number(ids.back()), limit));
  }
  Instant began;
  service.site.read([&](sql::Transaction& tx) { began = tx.inspector().now(); });
  const Sql asking("SELECT id FROM {} WHERE {} ORDER BY review_at LIMIT {}", table,
                   awaits_review(began), limit);
  for (std::int64_t reviewed = 0;;) {
    const std::int64_t more = std::ssize(review_page(service, asking));
    reviewed += more;
    if (more < deletions_at_once) return reviewed;
  }
}

}  // namespace sexton::stream
