#include "sync/review.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "cascade/walk/tree_walk.h"
#include "erasure/caveats.h"
#include "erasure/purge.h"
#include "sql/inspector.h"
#include "store/delivery_backlog.h"
#include "store/reviews.h"
#include "sync/cascaded.h"
#include "sync/delay_reports.h"
#include "sync/resend.h"
#include "sync/subscriber_votes.h"

namespace sexton::sync {
namespace {

using protocol::Reply;
using store::Status;
using store::Tombstone;
using store::Tombstones;

constexpr std::int64_t deletions_at_once = 2000;

template <typename Condition>
Tombstones those_that(const Tombstones& tombstones, Condition condition) {
  Tombstones some;
  std::ranges::copy_if(tombstones, std::back_inserter(some), condition);
  return some;
}

// Makes the reads of the application's tables, which take no lock.
std::vector<ReviewedDeletion> prepare_reviews(erasure::Run& run, Tombstones tombstones,
                                              Instant now) {
  const Tombstones asking = those_that(tombstones, [&](const Tombstone& each) {
    return cascade::can_be_blocked(run.model().plan) && protocol::needs_obstacle_check(each, now);
  });
  std::map<std::int64_t, std::string> obstacles;
  if (!asking.empty()) obstacles = erasure::find_obstacles(run, asking);
  std::map<std::int64_t, protocol::Caveats> caveats =
      erasure::find_caveats(run, those_that(tombstones, [](const Tombstone& each) {
                              return each.is_received() && each.status == Status::purged;
                            }));
  const Tombstones restated = those_that(tombstones, [](const Tombstone& each) {
    return each.status == Status::purged && each.protocol_state.stamp == protocol::restate;
  });
  std::set<std::int64_t> in_use;
  if (!restated.empty())
    run.database.read([&](sql::Transaction& tx) { in_use = with_ids_in_use(run, tx, restated); });

  std::vector<ReviewedDeletion> deletions;
  deletions.reserve(tombstones.size());
  for (Tombstone& tombstone : tombstones) {
    const std::int64_t id = tombstone.id;
    const protocol::OwnerCommand command =
        protocol::command_due(tombstone, obstacles.contains(id), now);
    deletions.push_back({.tombstone = std::move(tombstone),
                         .command = command,
                         .obstacle = obstacles[id],
                         .caveats = std::move(caveats[id]),
                         .is_id_in_use = in_use.contains(id)});
  }
  return deletions;
}

// One review transaction. It holds the lock on sexton_counter, so no reply is stored in the middle
// of it.
class ReviewTransaction {
 public:
  ReviewTransaction(erasure::Run& run, sql::Transaction& tx,
                    const std::vector<ReviewedDeletion>& deletions)
      : run_(run),
        tx_(tx),
        deletions_(deletions),
        log_(run.database.audit_log(tx)),
        transitions_(run.database.transitions(tx, log_)),
        votes_(run, tx) {}

  void decide(Instant read_at) {
    Tombstones tombstones = lock_unchanged();
    take_stored_answers(tombstones);
    std::vector<Reply> needed;
    for (const Tombstone& each : tombstones)
      needed.push_back(protocol::reply_to(reviewed_of(each).command));
    std::vector<Votes> votes = votes_.poll(tombstones, needed);
    const auto is_finishing = [&](std::size_t i) {
      return tombstones[i].status == Status::purged && votes[i].waiting_for.empty();
    };
    std::vector<const Tombstone*> finishing;
    for (std::size_t i = 0; i < tombstones.size(); ++i) {
      if (is_finishing(i)) finishing.push_back(&tombstones[i]);
    }
    std::map<std::string, store::Answer> cascaded = votes_.roll_up(finishing);
    const auto undelivered = store::read_backlogs(
        tx_, run_.store(), those_that(tombstones, [&](const Tombstone& each) {
          return each.is_received() && (each.is_pending() || each.status == Status::confirmed);
        }));

    for (std::size_t i = 0; i < tombstones.size(); ++i) {
      Tombstone& tombstone = tombstones[i];
      const ReviewedDeletion& each = reviewed_of(tombstone);
      store::input::Reviewed input{
          .read_at = read_at,
          .command = each.command,
          .stamp = each.can_compare() ? std::optional(each.stamp()) : std::nullopt,
          .obstacle = each.obstacle,
          .has_subscribers = !votes_.is_empty(tombstone.entity_type),
          .has_undelivered = undelivered.contains(tombstone.id),
          .waiting_for = votes[i].waiting_for,
          .refusal = votes[i].refusal};
      if (is_finishing(i))
        input.caveats = sum_up(tombstone, votes[i], std::move(cascaded[tombstone.event_id]));
      if (each.is_id_in_use) transitions_.apply(tombstone, store::input::IdReused());
      transitions_.apply(tombstone, input);
    }
    report_delays(run_, tx_, transitions_, tombstones, undelivered);
    transitions_.save();
  }

 private:
  const ReviewedDeletion& reviewed_of(const Tombstone& tombstone) const {
    return *std::ranges::lower_bound(
        deletions_, tombstone.id, {},
        [](const ReviewedDeletion& each) { return each.tombstone.id; });
  }

  Tombstones lock_unchanged() const {
    store::Ids ids;
    for (const ReviewedDeletion& each : deletions_) ids.push_back(each.tombstone.id);
    Tombstones tombstones =
        store::read_tombstones(tx_, run_.store(), ids, sql::Lock::wait, store::Era::both);
    std::erase_if(tombstones,
                  [&](const Tombstone& each) { return !reviewed_of(each).is_unchanged_in(each); });
    return tombstones;
  }

  // An answer is stored apart if it came before its deletion was known, as in a restored backup.
  void take_stored_answers(Tombstones& tombstones) {
    if (!store::has_answers(tx_, run_.store())) return;
    std::map<std::string, Tombstone*> own;
    store::Names ids;
    for (Tombstone& each : tombstones) {
      if (!each.is_received()) own[ids.emplace_back(each.event_id)] = &each;
    }
    for (const store::Answer& answer : store::read_answers(tx_, run_.store(), ids))
      take_answer(transitions_, *own.at(answer.event_id), answer);
  }

  // Sets what other services have purged, and returns the caveats.
  protocol::Caveats sum_up(Tombstone& tombstone, const Votes& votes, store::Answer cascaded) const {
    tombstone.services = std::move(cascaded.purged);
    for (const auto& [name, counts] : tombstone.reported) add(tombstone.services[name], counts);
    const protocol::Caveats& own = reviewed_of(tombstone).caveats;
    cascaded.caveats.insert(own.begin(), own.end());
    for (const std::string& name : votes.departed) {
      cascaded.caveats.insert(
          {.service = name, .text = "it was retired, or left, before it reported a purge"});
    }
    return std::move(cascaded.caveats);
  }

  erasure::Run& run_;
  sql::Transaction& tx_;
  const std::vector<ReviewedDeletion>& deletions_;  // by rising id
  store::AuditLog log_;
  store::Transitions transitions_;
  SubscriberVotes votes_;
};

// Reviews the deletions that `find` selects, and returns their ids. It reviews none unless the
// consumer has caught up.
store::Ids review_page(erasure::Run& run,
                       const std::function<store::Ids(sql::Transaction&)>& find) {
  Tombstones tombstones;
  Instant now;
  run.database.read([&](sql::Transaction& tx) {
    now = tx.inspector().now();
    tombstones =
        store::read_tombstones(tx, run.store(), find(tx), sql::Lock::none, store::Era::both);
    if (!tombstones.empty() && !run.is_caught_up(tx)) tombstones.clear();
  });
  store::Ids ids = store::ids_of(tombstones);
  if (ids.empty()) return ids;
  run.run_control().set_activity("answering");
  const std::vector<ReviewedDeletion> deletions = prepare_reviews(run, std::move(tombstones), now);
  announce_cascaded(run, deletions);
  run.batch([&](sql::Transaction& tx) {
    ReviewTransaction transaction(run, tx, deletions);
    if (run.is_caught_up(tx)) transaction.decide(now);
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
