#include "sync/cascaded.h"

#include <algorithm>
#include <set>

#include "store/notices.h"
#include "store/reviews.h"
#include "sync/subscriber_votes.h"

namespace sexton::sync {
namespace {

using protocol::OwnerCommand;
using store::Notice;

constexpr std::int64_t claims_at_once = 5000;

const std::string& root_of(const store::Tombstone& tombstone) {
  return tombstone.root_event_id.empty() ? tombstone.event_id : tombstone.root_event_id;
}

// Compares claims with notices, for deletions that share one stamp and so one command.
class CascadeAnnouncer {
 public:
  CascadeAnnouncer(erasure::Run& run, std::vector<const ReviewedDeletion*> deletions)
      : run_(run),
        store_(run.store()),
        deletions_(std::move(deletions)),
        command_(deletions_[0]->command),
        stamp_(deletions_[0]->stamp()) {}

  void run() {
    store::Names types;
    for (const graph::Entity& entity : run_.entities()) {
      if (entity.is_owned()) types.push_back(entity.name());
    }

    for (std::optional<store::Claim> last; command_ != OwnerCommand::withdrawn;) {
      store::Claims page;
      batch([&](sql::Transaction& tx, const Unchanged& unchanged) {
        store::Ids ids;
        for (const auto& [event_id, each] : unchanged) ids.push_back(each->tombstone.id);
        page = store::cascaded_entity_claims(tx, store_, ids, types, last, claims_at_once);
        announce(tx, page);
      });
      if (std::ssize(page) < claims_at_once) break;
      last = page.back();
    }
    withdraw_unseen();
  }

 private:
  using Unchanged = std::map<std::string, const ReviewedDeletion*>;  // by event

  void batch(const std::function<void(sql::Transaction&, const Unchanged&)>& work) {
    store::Ids ids;
    for (const ReviewedDeletion* each : deletions_) ids.push_back(each->tombstone.id);
    run_.batch([&](sql::Transaction& tx) {
      now_ = run_.database.audit_log(tx).now();
      Unchanged unchanged;
      for (const store::Tombstone& locked :
           store::read_tombstones(tx, store_, ids, sql::Lock::wait)) {
        if (reviewed_of(locked.id).is_unchanged_in(locked))
          unchanged[locked.event_id] = &reviewed_of(locked.id);
      }
      outbox_.emplace(run_.database.outbox(tx, now_));
      changed_.clear();
      work(tx, unchanged);
      store::save_notices(tx, store_, changed_);
      outbox_->save();
      return Counts();
    });
  }

  const ReviewedDeletion& reviewed_of(std::int64_t id) const {
    return **std::ranges::lower_bound(
        deletions_, id, {}, [](const ReviewedDeletion* each) { return each->tombstone.id; });
  }

  // A cycle between services can lead back to the entity that started it.
  std::set<std::string> ids_of_roots(sql::Transaction& tx) const {
    store::Names roots;
    for (const ReviewedDeletion* each : deletions_) {
      if (!each->tombstone.root_event_id.empty()) roots.push_back(root_of(each->tombstone));
    }
    std::set<std::string> ids;
    if (roots.empty()) return ids;
    for (const store::Tombstone& root : store::tombstones_of_events(tx, store_, roots)) {
      ids.insert(protocol::derived_id(root.event_id, root.entity_type, root.entity_id));
    }
    return ids;
  }

  void announce(sql::Transaction& tx, const store::Claims& claims) {
    if (claims.empty()) return;
    store::Names ids;
    for (const store::Claim& claim : claims) {
      ids.push_back(protocol::derived_id(root_of(reviewed_of(claim.deletion).tombstone),
                                         claim.entity_type, claim.entity_id));
    }
    std::map<std::string, Notice> known;
    for (const Notice& each : store::read_notices(tx, store_, ids)) known[each.event_id] = each;
    std::set<std::string> seen = ids_of_roots(tx);
    const SubscriberVotes votes(run_, tx);
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const store::Tombstone& cause = reviewed_of(claims[i].deletion).tombstone;
      Notice notice = known.contains(ids[i]) ? known[ids[i]]
                                             : Notice{ids[i], cause.event_id, root_of(cause),
                                                      claims[i].entity_type, claims[i].entity_id};
      // If another deletion of the same root announced the entity, this one takes over only when it
      // is the first to purge it.
      const bool is_ours = notice.cause == cause.event_id ||
                           (command_ == OwnerCommand::ordered && notice.command != command_);
      if (!is_ours || !seen.insert(ids[i]).second) continue;
      const bool is_restated = cause.protocol_state.stamp == protocol::restate &&
                               notice.command != OwnerCommand::withdrawn;
      const OwnerCommand command =
          command_ == OwnerCommand::proposed && votes.is_empty(notice.entity_type)
              ? OwnerCommand::deleted
              : command_;
      if (notice.command == OwnerCommand::none || is_restated)
        outbox_->add(store::command_event(notice, cause, OwnerCommand::deleted));
      if (command != OwnerCommand::deleted && (command > notice.command || is_restated))
        outbox_->add(store::command_event(notice, cause, command));
      notice.cause = cause.event_id;
      keep(std::move(notice), command);
    }
  }

  void withdraw_unseen() {
    for (std::optional<Notice> last;;) {
      store::Notices page;
      batch([&](sql::Transaction& tx, const Unchanged& unchanged) {
        store::Names causes;
        for (const auto& [event_id, each] : unchanged) causes.push_back(event_id);
        page = store::stale_notices(tx, store_, causes, last, stamp_);
        for (const Notice& notice : page) {
          if (!unchanged.contains(notice.cause)) continue;
          outbox_->add(store::command_event(notice, unchanged.at(notice.cause)->tombstone,
                                            OwnerCommand::withdrawn));
          keep(notice, OwnerCommand::withdrawn);
        }
      });
      if (page.size() < store::list_size) return;
      last = page.back();
    }
  }

  void keep(Notice notice, OwnerCommand command) {
    notice.command = std::max(notice.command, command);
    notice.stamp = stamp_;
    notice.changed_at = now_;
    changed_.push_back(std::move(notice));
  }

  erasure::Run& run_;
  const store::Store& store_;
  std::vector<const ReviewedDeletion*> deletions_;  // by rising id
  OwnerCommand command_;
  std::int64_t stamp_;

  // These belong to the open transaction.
  Instant now_;
  std::optional<store::Outbox> outbox_;
  store::Notices changed_;
};

}  // namespace

bool ReviewedDeletion::can_compare() const {
  if (tombstone.is_pending())
    return tombstone.stage == store::Stage::marked &&
           tombstone.protocol_state.received != OwnerCommand::ordered;
  return tombstone.status != store::Status::confirmed;
}

bool ReviewedDeletion::is_unchanged_in(const store::Tombstone& locked) const {
  const auto facts = [](const store::Tombstone& each) {
    // Each chunk of a purge raises the revision, but changes nothing that a review depends on.
    const bool is_purging = each.status == store::Status::confirmed;
    return std::tuple(each.status, is_purging ? 0 : each.revision,
                      is_purging ? store::Stage() : each.stage, each.source, each.purge_at,
                      each.protocol_state.received, each.protocol_state.published,
                      each.protocol_state.stamp);
  };
  return facts(locked) == facts(tombstone);
}

void announce_cascaded(erasure::Run& run, const std::vector<ReviewedDeletion>& deletions) {
  std::map<std::int64_t, std::vector<const ReviewedDeletion*>> by_stamp;
  for (const ReviewedDeletion& each : deletions) {
    const erasure::ClaimPoint* point = run.model().point_of(each.tombstone.entity_type);
    if (point != nullptr && !point->takes_entities) continue;
    if (each.can_compare() && each.tombstone.protocol_state.stamp != each.stamp())
      by_stamp[each.stamp()].push_back(&each);
  }
  for (auto& [stamp, some] : by_stamp) CascadeAnnouncer(run, std::move(some)).run();
}

}  // namespace sexton::sync
