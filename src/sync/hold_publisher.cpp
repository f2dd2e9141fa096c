#include "sync/hold_publisher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/entity_id.h"
#include "base/ids.h"
#include "cascade/walk/tree_walk.h"
#include "erasure/hold_sharing.h"
#include "erasure/named_entities.h"
#include "store/hold_requests.h"

namespace sexton::sync {
namespace {

using store::SharedHold;
using store::SharedHolds;
using store::SharedHoldSet;

store::Names hold_ids_of(const SharedHolds& holds) {
  std::set<std::string> ids;
  for (const SharedHold& hold : holds) ids.insert(hold.hold_id);
  return {ids.begin(), ids.end()};
}

// Holds the entities in the trees of some holds. An entity that leaves the tree stays held until
// the release.
class HeldTrees {
 public:
  HeldTrees(erasure::Run& run, const SharedHolds& holds) : run_(run), model_(run.model()) {
    run.database.read([&](sql::Transaction& tx) {
      find_points(erasure::read_audience(tx, run.database));
      if (!points_.empty()) find_roots(tx, holds);
    });
  }

  void pass_on() {
    constexpr std::int64_t rows_per_page = 2000;
    if (roots_.empty()) return;
    cascade::TreeWalk tree_walk(model_.plan, *run_.database.db, run_.run_control(),
                                model_.root_keys_of(roots_), [&](std::size_t family) {
                                  return std::ranges::any_of(points_, [&](const auto* each) {
                                    return each->step.family == family;
                                  });
                                });
    for (std::int64_t last = 0;;) {
      auto page = tree_walk.spilled_rows().read(sql::Sql("kind = 0"), last, rows_per_page);
      if (page.empty()) return;
      last = page.back().number;
      save_new(entities_in(tree_walk, std::move(page)));
    }
  }

 private:
  void find_points(const store::Audience& audience) {
    points_.clear();
    for (const erasure::ClaimPointAtNode& each : model_.points_at_nodes) {
      const graph::Entity* entity = each.point->entity;
      if (entity != nullptr && entity->is_owned() && !audience(entity->name()).empty())
        points_.push_back(&each);
    }
  }

  // The walk starts as a deletion's would whose row has gone, since the entity may have no row
  // here.
  void find_roots(sql::Transaction& tx, const SharedHolds& holds) {
    sources_.clear();
    roots_.clear();
    for (const graph::Entity& entity : run_.entities()) {
      if (!model_.point_of(entity.name())->takes_entities) continue;
      store::Names ids;
      for (const SharedHold& hold : holds) {
        if (hold.entity_type != entity.name() || hold.is_released || hold.row_key.empty()) continue;
        sources_.push_back(&hold);
        ids.push_back(hold.entity_id);
      }
      for (const erasure::NamedEntity& named : erasure::look_up(tx, nullptr, entity, ids)) {
        store::Tombstone& root = roots_.emplace_back();
        root.entity_type = entity.name();
        root.entity_id = named.id;
        root.key = named.key;
        root.source = store::Source::capture;
      }
    }
  }

  std::map<std::string, SharedHold> entities_in(const cascade::TreeWalk& tree_walk,
                                                cascade::SpilledRowSet::RowList page) const {
    std::map<std::string, SharedHold> found;
    for (const auto& spilled :
         cascade::split(std::move(page), &cascade::SpilledRowSet::Row::node)) {
      const sql::Rows rows = tree_walk.rows_of(spilled);
      for (const erasure::ClaimPointAtNode* each : points_) {
        for (std::size_t row = 0; each->node == std::size_t(spilled[0].node) && row < rows.size();
             ++row) {
          const auto owner = std::size_t(spilled[row].owner);
          const auto claim = each->claim(model_.plan.nodes[each->node], rows, row, roots_[owner]);
          if (!claim) continue;
          const SharedHold hold = passed_on(*sources_[owner], *claim);
          found.emplace(hold.id(), hold);
        }
      }
    }
    return found;
  }

  static SharedHold passed_on(const SharedHold& source, const store::Claim& claim) {
    return {.hold_id = source.hold_id,
            .entity_type = claim.entity_type,
            .entity_id = claim.entity_id,
            .root = source.root.empty()
                        ? fmt::format("{} {}", source.entity_type, describe_id(source.entity_id))
                        : source.root,
            .operator_id = source.operator_id,
            .reason = source.reason,
            .placed_at = source.placed_at,
            .changed_at = source.changed_at,
            .is_unsent = true};
  }

  // The hold may have been released during the walk.
  void save_new(const std::map<std::string, SharedHold>& found) const {
    store::Names ids;
    for (const auto& [id, hold] : found) ids.push_back(id);
    SharedHolds fresh;
    const auto find_fresh = [&](sql::Transaction& tx) {
      const auto known = store::shared_holds_by_id(tx, run_.store(), ids);
      fresh.clear();
      for (const auto& [id, hold] : found) {
        if (!known.contains(id)) fresh.push_back(hold);
      }
    };
    run_.database.read(find_fresh);
    if (fresh.empty()) return;
    run_.database.write([&](sql::Transaction& tx) {
      run_.database.audit_log(tx);
      find_fresh(tx);
      store::save_shared_holds(tx, run_.store(), fresh);
      store::release_passed_on(tx, run_.store(), hold_ids_of(fresh));
    });
  }

  erasure::Run& run_;
  const erasure::Model& model_;
  std::vector<const erasure::ClaimPointAtNode*> points_;  // of the entities that have subscribers
  std::vector<const SharedHold*> sources_;
  store::Tombstones roots_;  // one for each source
};

// Returns whether the set has any hold.
bool walk_holds(erasure::Run& run, SharedHoldSet set) {
  for (std::string last;;) {
    SharedHolds holds;
    run.database.read([&](sql::Transaction& tx) {
      holds = store::read_shared_holds(tx, run.store(), set, last);
    });
    if (holds.empty()) return !last.empty();
    last = holds.back().id();
    HeldTrees(run, holds).pass_on();
    if (set != SharedHoldSet::unwalked) continue;
    run.database.write([&](sql::Transaction& tx) {
      run.database.audit_log(tx);
      store::release_passed_on(tx, run.store(), hold_ids_of(holds));
      store::set_walked(tx, run.store(), holds);
    });
  }
}

void share_unshared(erasure::Run& run) {
  SharedHolds holds;
  run.database.read([&](sql::Transaction& tx) { holds = store::unshared_holds(tx, run.store()); });
  if (holds.empty()) return;
  run.database.write([&](sql::Transaction& tx) {
    const Instant now = run.database.audit_log(tx).now();
    holds = store::unshared_holds(tx, run.store());
    for (SharedHold& hold : holds) {
      const erasure::ClaimPoint* point = run.model().point_of(hold.entity_type);
      hold.hold_id = random_uuid();
      hold.is_local = point == nullptr || !point->entity->is_owned();
      hold.changed_at = now;
      hold.is_unsent = hold.is_unwalked = true;
    }
    store::save_shared_holds(tx, run.store(), holds);
  });
}

}  // namespace

// A request is answered after the holds that it asks for, in the outbox's order.
bool publish_holds(erasure::Run& run) {
  erasure::Database& database = run.database;
  bool has_work = false;
  store::HoldRequests requests;
  database.read([&](sql::Transaction& tx) {
    has_work = store::has_hold_work(tx, run.store());
    if (has_work) requests = store::read_hold_requests(tx, run.store());
  });
  if (!has_work) return false;
  std::erase_if(requests, [](const store::HoldRequest& each) { return each.origin.empty(); });
  if (!requests.empty()) share_unshared(run);
  walk_holds(run, SharedHoldSet::unwalked);
  for (bool has_more = true; has_more;) {
    database.write([&](sql::Transaction& tx) {
      const Instant now = database.audit_log(tx).now();
      store::Outbox outbox = database.outbox(tx, now);
      has_more = erasure::queue_unsent_holds(tx, database, outbox, now);
      for (const store::HoldRequest& request : has_more ? store::HoldRequests() : requests) {
        outbox.add_hold_event({.kind = protocol::HoldEvent::Kind::resent,
                               .hold_id = request.event_id,
                               .entity_type = request.entity_type});
        store::delete_hold_request(tx, run.store(), request);
      }
      outbox.save();
    });
  }
  return true;
}

bool refresh_holds(erasure::Run& run) {
  share_unshared(run);
  return walk_holds(run, SharedHoldSet::standing);
}

}  // namespace sexton::sync
