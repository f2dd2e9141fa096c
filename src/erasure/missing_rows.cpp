#include "erasure/missing_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "cascade/plan/statements.h"
#include "erasure/named_entities.h"
#include "erasure/soft_deletes.h"
#include "erasure/source_deletions.h"
#include "store/guard_state.h"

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
bool may_change_key_unseen(const graph::Entity& entity) {
  return entity.key_changes_unseen &&
         !std::ranges::all_of(entity.key.columns, &sql::Column::auto_assigned);
}

// Returns the root claims that say that their entity has no row, by pending deletion.
std::map<std::int64_t, store::Claim> noted_as_missing(sql::Transaction& tx, const Run& run,
                                                      const Tombstones& tombstones) {
  std::map<const ClaimPoint*, store::Ids> ids;
  for (const Tombstone& each : tombstones) {
    if (each.is_pending() && !each.is_received())
      ids[run.model().point_of(each.entity_type)].push_back(each.id);
  }
  ids.erase(nullptr);
  std::map<std::int64_t, store::Claim> noted;
  if (!run.database.is_installed()) return noted;
  for (const auto& [point, some] : ids) {
    for (const store::Claim& claim :
         store::claims_of_missing_rows(tx, run.store(), point->id, some))
      noted.emplace(claim.deletion, claim);
  }
  return noted;
}

bool can_be_lost(const Model& model, const Tombstone& tombstone, bool was_lost) {
  const ClaimPoint* point = model.point_of(tombstone.entity_type);
  return point != nullptr && (was_lost || may_change_key_unseen(*point->entity)) &&
         tombstone.stage != store::Stage::deleted && !tombstone.is_irrevocable() &&
         !tombstone.is_received();
}

// A source's own check knows whether its row may be back.
std::set<std::int64_t> with_rows_again(sql::Transaction& tx, const Run& run,
                                       const Tombstones& tombstones,
                                       const std::map<std::int64_t, store::Claim>& noted,
                                       sql::Lock lock) {
  Tombstones missing;
  std::set<std::int64_t> taken;
  for (const Tombstone& each : tombstones) {
    if (!noted.contains(each.id) || is_from_source(each) ||
        run.model().point_of(each.entity_type)->end().table().is_remote)
      continue;
    missing.push_back(each);
    taken.insert(each.id);
  }
  for (const store::Claim& claim : claims_without_rows(tx, run, missing, lock))
    taken.erase(claim.deletion);
  return taken;
}

void note_missing_rows_of(sql::Transaction& tx, const store::Store& store,
                          const graph::Entity& entity, const Tombstones& page) {
  store::Ids deletions;
  std::vector<std::string> ids;
  for (const Tombstone& each : page) {
    if (each.entity_type != entity.name() || each.is_received() || fault_in(entity, each.entity_id))
      continue;
    deletions.push_back(each.id);
    ids.push_back(each.entity_id);
  }
  if (ids.empty()) return;
  const std::vector<NamedEntity> found = look_up(tx, nullptr, entity, ids);
  store::Ids absent;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i].exists && !found[i].has_wrong_tenant) absent.push_back(deletions[i]);
  }
  if (absent.empty()) return;
  store::Claims claims =
      store::claims_of(tx, store, absent, {}, std::ssize(absent), store::is_root_claim());
  std::erase_if(claims, [](const store::Claim& claim) { return claim.mark.value_or(0) < 0; });
  for (store::Claim& claim : claims) {
    claim.mark =
        may_change_key_unseen(entity) ? store::Claim::row_was_lost : store::Claim::row_was_deleted;
  }
  store::save_claims(tx, store, claims, {"mark"});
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

void note_missing_rows(sql::Transaction& tx, const store::Store& store,
                       const std::vector<graph::Entity>& entities) {
  for (std::int64_t last = 0; !entities.empty();) {
    const Tombstones page = store::find_restorable(tx, store, last);
    if (page.empty()) return;
    last = page.back().id;
    for (const graph::Entity& entity : entities) {
      if (!entity.key.table().is_remote) note_missing_rows_of(tx, store, entity, page);
    }
  }
}

std::set<std::int64_t> find_taken_keys(sql::Transaction& tx, const Run& run,
                                       const Tombstones& tombstones, sql::Lock lock) {
  return with_rows_again(tx, run, tombstones, noted_as_missing(tx, run, tombstones), lock);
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
  const std::map<std::int64_t, store::Claim> noted = noted_as_missing(tx, run, tombstones);
  for (const std::int64_t id : with_rows_again(tx, run, tombstones, noted, lock)) {
    causes[id] =
        "its row was missing, and a row with its ID was written while a guard was not working: if "
        "that is someone else's, restore this ID; if it is not, erase this ID again";
  }
  std::erase_if(tombstones, [&](const Tombstone& each) {
    const auto claim = noted.find(each.id);
    return !can_be_lost(run.model(), each,
                        claim != noted.end() && claim->second.mark == store::Claim::row_was_lost);
  });
  for (const store::Claim& claim : claims_without_rows(tx, run, tombstones, lock)) {
    const bool is_explained =
        claim.mark == store::Claim::never_had_row || claim.mark == store::Claim::row_was_deleted;
    if (is_explained || went_with_another(tx, run.store(), claim)) continue;
    causes[claim.deletion] = fmt::format(
        "its row is missing from {}, where a key can change unseen: if it has a new key, erase "
        "that; then, or if it was deleted, erase this ID again with --missing-ok",
        run.model().point(claim.target)->end().table().label);
  }
  return causes;
}

}  // namespace sexton::erasure
