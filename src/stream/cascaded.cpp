#include "stream/cascaded.h"

#include <algorithm>
#include <set>

#include "state/notices.h"
#include "stream/audience.h"

namespace sexton::stream {
namespace {

using sql::Sql;
using state::Notice;
using state::Word;

constexpr std::int64_t claims_at_once = 5000;

const std::string& root_of(const state::Tombstone& stone) {
  return stone.talk.root_event_id.empty() ? stone.event_id : stone.talk.root_event_id;
}

// For cases that have one stamp, and so one word.
class Comparison {
 public:
  Comparison(erasure::Service& service, std::vector<const Case*> cases)
      : service_(service),
        store_(service.store()),
        cases_(std::move(cases)),
        word_(cases_[0]->word),
        stamp_(cases_[0]->stamp()) {}

  void run() {
    state::Names types;
    for (const graph::Entity& entity : service_.entities()) {
      if (entity.is_owned()) types.push_back(entity.name());
    }
    const Sql is_entity("is_root = 0 AND entity_type IN {}", store_.list(types));
    for (std::optional<state::Claim> last; word_ != Word::withdrawn;) {
      state::Claims page;
      batch([&](sql::Transaction& tx, const Holding& holding) {
        state::Ids ids;
        for (const auto& [event_id, each] : holding) ids.push_back(each->stone.id);
        page = state::claims_of(tx, store_, ids, last, claims_at_once, is_entity);
        announce(tx, page);
      });
      if (std::ssize(page) < claims_at_once) break;
      last = page.back();
    }
    withdraw_unseen();
  }

 private:
  using Holding = std::map<std::string, const Case*>;  // by event

  void batch(const std::function<void(sql::Transaction&, const Holding&)>& work) {
    state::Ids ids;
    for (const Case* each : cases_) ids.push_back(each->stone.id);
    service_.batch([&](sql::Transaction& tx) {
      now_ = service_.site.audit_log(tx).now();
      Holding holding;
      for (const state::Tombstone& locked :
           state::read_tombstones(tx, store_, ids, sql::Lock::wait)) {
        if (case_of(locked.id).still_holds(locked)) holding[locked.event_id] = &case_of(locked.id);
      }
      outbox_.emplace(service_.site.outbox(tx, now_));
      changed_.clear();
      work(tx, holding);
      state::save_notices(tx, store_, changed_);
      outbox_->save();
      return Counts();
    });
  }

  const Case& case_of(std::int64_t id) const {
    return **std::ranges::lower_bound(cases_, id, {},
                                      [](const Case* each) { return each->stone.id; });
  }

  // A cycle between services can lead back to the entity that started it.
  std::set<std::string> ids_of_roots(sql::Transaction& tx) const {
    state::Names roots;
    for (const Case* each : cases_) {
      if (!each->stone.talk.root_event_id.empty()) roots.push_back(root_of(each->stone));
    }
    std::set<std::string> ids;
    if (roots.empty()) return ids;
    for (const state::Tombstone& root : state::find_tombstones(
             tx, store_, Sql("delete_event_id IN {}", store_.list(roots)), std::ssize(roots))) {
      ids.insert(state::derived_id(root.event_id, root.entity_type, root.entity_id));
    }
    return ids;
  }

  void announce(sql::Transaction& tx, const state::Claims& claims) {
    if (claims.empty()) return;
    state::Names ids;
    for (const state::Claim& claim : claims) {
      ids.push_back(state::derived_id(root_of(case_of(claim.deletion).stone), claim.entity_type,
                                      claim.entity_id));
    }
    std::map<std::string, Notice> known;
    for (const Notice& each : state::read_notices(tx, store_, ids)) known[each.event_id] = each;
    std::set<std::string> seen = ids_of_roots(tx);
    const Audience audience(service_, tx);
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const state::Tombstone& cause = case_of(claims[i].deletion).stone;
      Notice notice = known.contains(ids[i]) ? known[ids[i]]
                                             : Notice{ids[i], cause.event_id, root_of(cause),
                                                      claims[i].entity_type, claims[i].entity_id};
      // Another deletion of the same root speaks for it, unless this one is the first to purge it.
      const bool is_ours =
          notice.cause == cause.event_id || (word_ == Word::ordered && notice.word != word_);
      if (!is_ours || !seen.insert(ids[i]).second) continue;
      const bool is_restated = cause.talk.stamp == state::restate && notice.word != Word::withdrawn;
      const Word word =
          word_ == Word::proposed && audience.is_empty(notice.entity_type) ? Word::deleted : word_;
      if (notice.word == Word::none || is_restated)
        outbox_->add(state::word_on(notice, cause, Word::deleted));
      if (word != Word::deleted && (word > notice.word || is_restated))
        outbox_->add(state::word_on(notice, cause, word));
      notice.cause = cause.event_id;
      keep(std::move(notice), word);
    }
  }

  void withdraw_unseen() {
    const Sql is_unseen("stamp <> {} AND word < {}", Sql::number(stamp_),
                        state::value_of(Word::withdrawn));
    for (std::optional<Notice> last;;) {
      state::Notices page;
      batch([&](sql::Transaction& tx, const Holding& holding) {
        state::Names causes;
        for (const auto& [event_id, each] : holding) causes.push_back(event_id);
        page = state::notices_of(tx, store_, causes, last, is_unseen);
        for (const Notice& notice : page) {
          if (!holding.contains(notice.cause)) continue;
          outbox_->add(state::word_on(notice, holding.at(notice.cause)->stone, Word::withdrawn));
          keep(notice, Word::withdrawn);
        }
      });
      if (page.size() < state::list_size) return;
      last = page.back();
    }
  }

  void keep(Notice notice, Word word) {
    notice.word = std::max(notice.word, word);
    notice.stamp = stamp_;
    notice.changed_at = now_;
    changed_.push_back(std::move(notice));
  }

  erasure::Service& service_;
  const state::Store& store_;
  std::vector<const Case*> cases_;  // by rising id
  Word word_;
  std::int64_t stamp_;

  // Of the open transaction.
  Instant now_;
  std::optional<state::Outbox> outbox_;
  state::Notices changed_;
};

}  // namespace

bool Case::can_compare() const {
  if (stone.is_pending())
    return stone.stage == state::Stage::marked && stone.talk.heard != Word::ordered;
  return stone.status != state::Status::confirmed;
}

bool Case::still_holds(const state::Tombstone& locked) const {
  const auto facts = [](const state::Tombstone& each) {
    // Each piece of a purge raises the revision, and changes nothing that a review goes by.
    const bool is_purging = each.status == state::Status::confirmed;
    return std::tuple(each.status, is_purging ? 0 : each.revision,
                      is_purging ? state::Stage() : each.stage, each.source, each.purge_at,
                      each.talk.heard, each.talk.told, each.talk.stamp);
  };
  return facts(locked) == facts(stone);
}

void announce_cascaded(erasure::Service& service, const std::vector<Case>& cases) {
  std::map<std::int64_t, std::vector<const Case*>> by_stamp;
  for (const Case& each : cases) {
    const erasure::Point* point = service.model().point_of(each.stone.entity_type);
    if (point != nullptr && !point->takes_entities) continue;
    if (each.can_compare() && each.stone.talk.stamp != each.stamp())
      by_stamp[each.stamp()].push_back(&each);
  }
  for (auto& [stamp, some] : by_stamp) Comparison(service, std::move(some)).run();
}

}  // namespace sexton::stream
