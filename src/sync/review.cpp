#include "sync/review.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "cascade/walk/tree_walk.h"
#include "erasure/purge.h"
#include "sql/inspector.h"
#include "store/delivery_backlog.h"
#include "store/reviews.h"
#include "sync/cascaded.h"
#include "sync/subscriber_votes.h"

namespace sexton::sync {
namespace {

using protocol::OwnerCommand;
using protocol::Reply;
using store::Phase;
using store::Status;
using store::Tombstone;
using store::Tombstones;

constexpr std::int64_t deletions_at_once = 2000;

// A subscriber that has sent its final confirmation does not check for obstacles again.
bool asks_for_obstacles(const Tombstone& tombstone, Instant now) {
  if (!tombstone.is_pending() || tombstone.is_irrevocable()) return false;
  if (tombstone.is_managed()) return tombstone.protocol_state.reply != Reply::final;
  return tombstone.purge_at <= now && tombstone.protocol_state.phase == Phase::agreeing;
}

OwnerCommand command_for(const ReviewedDeletion& each, Instant now) {
  const Tombstone& tombstone = each.tombstone;
  if (tombstone.status == Status::restoring || tombstone.status == Status::restored)
    return OwnerCommand::withdrawn;
  if (!tombstone.is_pending()) return OwnerCommand::ordered;
  if (tombstone.is_irrevocable()) return OwnerCommand::deleted;
  if (tombstone.is_managed()) return tombstone.protocol_state.received;
  const bool is_due = tombstone.purge_at <= now && each.obstacle.empty();
  return is_due || tombstone.protocol_state.published == OwnerCommand::proposed
             ? OwnerCommand::proposed
             : OwnerCommand::deleted;
}

std::vector<ReviewedDeletion> prepare_reviews(erasure::Run& run, Tombstones tombstones,
                                              Instant now) {
  Tombstones asking;
  std::ranges::copy_if(tombstones, std::back_inserter(asking), [&](const Tombstone& tombstone) {
    return asks_for_obstacles(tombstone, now);
  });
  std::map<std::int64_t, std::string> obstacles;
  if (!asking.empty() && cascade::can_be_blocked(run.model().plan))
    obstacles = erasure::find_obstacles(run, asking);
  std::vector<ReviewedDeletion> deletions;
  for (Tombstone& tombstone : tombstones) {
    ReviewedDeletion& each =
        deletions.emplace_back(ReviewedDeletion{.tombstone = std::move(tombstone)});
    each.obstacle = obstacles[each.tombstone.id];
    each.command = command_for(each, now);
  }
  return deletions;
}

Reply reply_to(OwnerCommand command) {
  return command == OwnerCommand::deleted    ? Reply::confirmed
         : command == OwnerCommand::proposed ? Reply::final
                                             : Reply::purged;
}

// The decisions of one review transaction. It holds the lock on sexton_counter, so no reply is
// stored in the middle of it.
class ReviewDecisions {
 public:
  ReviewDecisions(erasure::Run& run, sql::Transaction& tx, Instant read_at)
      : run_(run),
        tx_(tx),
        log_(run.database.audit_log(tx)),
        outbox_(run.database.outbox(tx, log_.now())),
        votes_(run, tx),
        read_at_(read_at) {}

  void run(const std::vector<ReviewedDeletion>& deletions) {
    const auto reviewed_of = [&](const Tombstone& tombstone) -> const ReviewedDeletion& {
      return *std::ranges::lower_bound(
          deletions, tombstone.id, {},
          [](const ReviewedDeletion& each) { return each.tombstone.id; });
    };
    store::Ids ids;
    for (const ReviewedDeletion& each : deletions) ids.push_back(each.tombstone.id);
    Tombstones tombstones = store::read_tombstones(tx_, run_.store(), ids, sql::Lock::wait);
    std::erase_if(tombstones, [&](const Tombstone& tombstone) {
      return !reviewed_of(tombstone).is_unchanged_in(tombstone);
    });
    std::vector<Reply> needed;
    for (const Tombstone& tombstone : tombstones)
      needed.push_back(reply_to(reviewed_of(tombstone).command));
    const std::vector<Votes> votes = votes_.poll(tombstones, needed);

    Tombstones received;
    std::ranges::copy_if(tombstones, std::back_inserter(received), [](const Tombstone& tombstone) {
      return tombstone.is_received() && tombstone.is_pending();
    });
    undelivered_ = store::read_backlogs(tx_, run_.store(), received);

    Tombstones changed;
    for (std::size_t i = 0; i < tombstones.size(); ++i) {
      const Tombstone& before = tombstones[i];
      Tombstone tombstone = before;
      decide(tombstone, reviewed_of(tombstone), votes[i]);
      if (tombstone.status == Status::purged && tombstone.protocol_state.waiting_for.empty()) {
        finishing_.push_back(std::move(tombstone));
      } else if (tombstone.protocol_state != before.protocol_state ||
                 tombstone.status != before.status || tombstone.note != before.note) {
        changed.push_back(std::move(tombstone));
      }
    }
    finish();
    std::ranges::move(finishing_, std::back_inserter(changed));
    store::save_tombstones(tx_, run_.store(), changed);
    outbox_.save();
    log_.save();
  }

 private:
  void decide(Tombstone& tombstone, const ReviewedDeletion& each, const Votes& votes) {
    store::ProtocolState& protocol_state = tombstone.protocol_state;
    publish_command(tombstone, each.command);
    if (each.can_compare()) protocol_state.stamp = each.stamp();
    protocol_state.waiting_for = votes.waiting_for;
    if (each.command == OwnerCommand::withdrawn) {
      protocol_state.waiting_for.clear();
      protocol_state.phase = Phase::finished;
    } else if (tombstone.is_pending() && protocol_state.received != OwnerCommand::ordered) {
      decide_phase(tombstone, each, votes);
    }
    const bool is_in_grace =
        tombstone.is_pending() && !tombstone.is_managed() && tombstone.purge_at > read_at_;
    protocol_state.review_at = is_in_grace ? std::optional(tombstone.purge_at) : std::nullopt;
  }

  void publish_command(Tombstone& tombstone, OwnerCommand command) {
    const OwnerCommand before = std::exchange(
        tombstone.protocol_state.published, std::max(tombstone.protocol_state.published, command));
    if (tombstone.is_received()) return;
    const bool is_restated = tombstone.protocol_state.stamp == store::restate;
    if (command != OwnerCommand::withdrawn && (before == OwnerCommand::none || is_restated))
      outbox_.add(store::command_event(tombstone, OwnerCommand::deleted));
    if (command == OwnerCommand::deleted ||
        (command == OwnerCommand::proposed && votes_.is_empty(tombstone.entity_type)))
      return;
    if (command > before || is_restated) outbox_.add(store::command_event(tombstone, command));
  }

  void decide_phase(Tombstone& tombstone, const ReviewedDeletion& each, const Votes& votes) {
    const std::string cause = tombstone.is_irrevocable() ? ""
                              : each.obstacle.empty()    ? votes.refusal
                                                         : each.obstacle;
    const bool is_agreed = cause.empty() && votes.waiting_for.empty();
    const bool is_due = tombstone.is_irrevocable()
                            ? tombstone.purge_at <= read_at_
                            : each.command == OwnerCommand::proposed && is_agreed;
    const Phase before =
        std::exchange(tombstone.protocol_state.phase,
                      is_due && !tombstone.is_managed() ? Phase::cleared : Phase::agreeing);
    // Once a deletion is cleared, the purge and not the review decides whether it is blocked.
    const bool is_the_purges =
        before == Phase::cleared && tombstone.protocol_state.phase == Phase::cleared;
    const bool is_news = cause != tombstone.note;
    if (!cause.empty() && tombstone.status != Status::blocked)
      log_.add(store::entry_about("blocked", tombstone));
    if (!is_the_purges && (!cause.empty() || tombstone.status == Status::blocked)) {
      tombstone.set_status(cause.empty() ? Status::pending : Status::blocked, log_.now(), cause);
    }
    if (!tombstone.is_received()) return;
    if (!cause.empty() && (is_news || tombstone.protocol_state.reply != Reply::refused))
      answer(tombstone, {.reply = Reply::refused, .refusal = cause});
    // The reply waits for the deliveries to targets. The last of them requests another review.
    if (is_agreed && !undelivered_.contains(tombstone.id) &&
        tombstone.protocol_state.reply != reply_to(each.command))
      answer(tombstone, {.reply = reply_to(each.command)});
  }

  void finish() {
    const std::vector<protocol::ServiceCounts> sums = votes_.roll_up(finishing_);
    for (std::size_t i = 0; i < finishing_.size(); ++i) {
      Tombstone& tombstone = finishing_[i];
      tombstone.protocol_state.phase = Phase::finished;
      tombstone.protocol_state.services = store::services_text(sums[i]);
      if (tombstone.is_received())
        answer(tombstone,
               {.reply = Reply::purged, .tables = tombstone.counts, .services = sums[i]});
    }
  }

  // Sequence numbers follow the clock, so that they still rise after a backup is restored.
  void answer(Tombstone& tombstone, protocol::Event event) {
    store::ProtocolState& protocol_state = tombstone.protocol_state;
    protocol_state.reply = event.reply;
    protocol_state.reply_number =
        std::max(protocol_state.reply_number + 1,
                 log_.now().time_since_epoch() / std::chrono::milliseconds(1));
    event.entity_type = tombstone.entity_type;
    event.entity_id = tombstone.entity_id;
    event.deletion = tombstone.event_id;
    event.root_event_id = protocol_state.root_event_id;
    event.number = protocol_state.reply_number;
    outbox_.add(std::move(event));
  }

  erasure::Run& run_;
  sql::Transaction& tx_;
  store::AuditLog log_;
  store::Outbox outbox_;
  SubscriberVotes votes_;
  Instant read_at_;
  Tombstones finishing_;
  std::map<std::int64_t, store::Backlogs> undelivered_;
};

// Reviews the deletions that `find` selects, and returns their ids. It reviews none unless the
// consumer has caught up.
store::Ids review_page(erasure::Run& run,
                       const std::function<store::Ids(sql::Transaction&)>& find) {
  Tombstones tombstones;
  Instant now;
  run.database.read([&](sql::Transaction& tx) {
    now = tx.inspector().now();
    tombstones = store::read_tombstones(tx, run.store(), find(tx), sql::Lock::none);
    if (!tombstones.empty() && !run.is_caught_up(tx)) tombstones.clear();
  });
  store::Ids ids = store::ids_of(tombstones);
  if (ids.empty()) return ids;
  run.run_control().set_activity("answering");
  const std::vector<ReviewedDeletion> deletions = prepare_reviews(run, std::move(tombstones), now);
  announce_cascaded(run, deletions);
  run.batch([&](sql::Transaction& tx) {
    ReviewDecisions decisions(run, tx, now);
    if (run.is_caught_up(tx)) decisions.run(deletions);
    return Counts();
  });
  return ids;
}

}  // namespace

std::int64_t review(erasure::Run& run, bool refusals_too) {
  if (!run.caught_up_at) return 0;

  for (store::Ids ids{0}; refusals_too && !ids.empty();) {
    ids = review_page(run, [&](sql::Transaction& tx) {
      return store::find_refused_deletions(tx, run.store(), ids.back(), deletions_at_once);
    });
  }
  Instant began;
  run.database.read([&](sql::Transaction& tx) { began = tx.inspector().now(); });
  const auto find_due = [&](sql::Transaction& tx) {
    return store::find_due_reviews(tx, run.store(), began, deletions_at_once);
  };
  for (std::int64_t reviewed = 0;;) {
    const std::int64_t more = std::ssize(review_page(run, find_due));
    reviewed += more;
    if (more < deletions_at_once) return reviewed;
  }
}

}  // namespace sexton::sync
