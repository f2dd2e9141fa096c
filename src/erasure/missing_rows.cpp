#include "erasure/missing_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "cascade/plan/statements.h"
#include "erasure/soft_deletes.h"
#include "erasure/source_deletions.h"

namespace sexton::erasure {
namespace {

using store::Tombstone;
using store::Tombstones;

// Returns the root claims of those of `tombstones` whose entity has no row.
store::Claims claims_without_rows(sql::Transaction& tx, const Run& run,
                                  const Tombstones& tombstones, sql::Lock lock) {
  const Model& model = run.model();
  store::Ids absent;
  for (const cascade::RootKeys& root_keys : model.root_keys_of(tombstones)) {
    if (root_keys.step->far().table().is_remote) continue;
    const sql::Rows rows = tx.query(cascade::statements::follow(
        tx.dialect(), *root_keys.step, root_keys.keys, root_keys.step->far().columns,
        std::numeric_limits<std::int32_t>::max(),
        model.plan.families[root_keys.step->family].lockable ? lock : sql::Lock::none));
    for (const std::uint32_t owner : cascade::absent_rows(model.plan, root_keys, rows).second)
      absent.push_back(tombstones[owner].id);
  }
  store::Claims claims;
  store::in_parts(absent, store::list_size, [&](auto part) {
    std::ranges::copy(store::claims_of(tx, run.store(), {part.begin(), part.end()}, {},
                                       std::ssize(part), store::is_root_claim()),
                      std::back_inserter(claims));
  });
  return claims;
}

bool went_with_another(sql::Transaction& tx, const store::Store& store, const store::Claim& own) {
  store::Ids others;
  for (const store::Claim& claim : store::claims_on(tx, store, own.target, {own.row_key})) {
    if (!claim.is_root) others.push_back(claim.deletion);
  }
  return std::ranges::any_of(
      store::read_tombstones(tx, store, others, sql::Lock::none), [](const Tombstone& other) {
        return other.status == store::Status::confirmed || other.status == store::Status::purged;
      });
}

// Applications do not change the keys that the engine hands out.
bool can_be_lost(const Model& model, const Tombstone& tombstone) {
  const ClaimPoint* point = model.point_of(tombstone.entity_type);
  return point != nullptr && point->entity->key_changes_unseen &&
         !std::ranges::all_of(point->end().columns, &sql::Column::auto_assigned) &&
         tombstone.stage != store::Stage::deleted && !tombstone.is_irrevocable() &&
         !tombstone.is_received();
}

}  // namespace

Tombstones without_rows(sql::Transaction& tx, const Run& run, const Tombstones& tombstones) {
  Tombstones gone;
  for (const store::Claim& claim : claims_without_rows(tx, run, tombstones, sql::Lock::none)) {
    if (claim.mark != store::Claim::never_had_row)
      gone.push_back(*std::ranges::find(tombstones, claim.deletion, &Tombstone::id));
  }
  return gone;
}

std::map<std::int64_t, std::string> find_lost_rows(sql::Transaction& tx, const Run& run,
                                                   Tombstones tombstones, sql::Lock lock) {
  std::map<std::int64_t, std::string> causes = find_source_obstacles(tx, run, tombstones, lock);
  for (const Tombstone& each : tombstones) {
    const auto stopped = run.drift().stopped.find(each.entity_type);
    if (stopped != run.drift().stopped.end()) causes[each.id] = stopped->second;
  }
  for (const std::int64_t id : find_undone(tx, run.model(), tombstones, lock))
    causes[id] = "the application has undone its soft delete, so the next pass restores it";
  std::erase_if(tombstones, [&](const Tombstone& each) { return !can_be_lost(run.model(), each); });
  for (const store::Claim& claim : claims_without_rows(tx, run, tombstones, lock)) {
    if (claim.mark.value_or(0) < 0 || went_with_another(tx, run.store(), claim)) continue;
    causes[claim.deletion] = fmt::format(
        "its row is missing from {}, where a key can change unseen: if it has a new key, erase "
        "that; then, or if it was deleted, erase this ID again with --missing-ok",
        run.model().point(claim.target)->end().table().label);
  }
  return causes;
}

}  // namespace sexton::erasure
