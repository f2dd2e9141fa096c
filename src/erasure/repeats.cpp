#include "erasure/repeats.h"

#include <algorithm>
#include <ranges>

#include "store/deletion_queries.h"

namespace sexton::erasure {
namespace {

using store::Tombstone;
using store::Tombstones;

constexpr std::int64_t claims_inherited_at_once = 10'000;

}  // namespace

// A subscriber receives a repeat as any other deletion of an entity whose row has gone.
bool may_be_repeat(const Tombstone& tombstone) {
  return tombstone.source == store::Source::repeat || tombstone.source == store::Source::imposed;
}

std::map<std::int64_t, Tombstones> repeated_deletions(sql::Transaction& tx,
                                                      const store::Store& store,
                                                      const Tombstones& tombstones) {
  std::map<std::string, store::Names> ids;
  for (const Tombstone& each : tombstones) {
    if (may_be_repeat(each)) ids[each.entity_type].push_back(each.entity_id);
  }
  std::map<std::pair<std::string, std::string>, Tombstones> by_key;
  for (const auto& [type, some] : ids) {
    for (Tombstone& each : store::find_by_entities(tx, store, type, some))
      by_key[{each.entity_type, each.key}].push_back(std::move(each));
  }
  std::map<std::int64_t, Tombstones> repeated;
  for (const Tombstone& each : tombstones) {
    if (!may_be_repeat(each)) continue;
    for (const Tombstone& earlier : std::views::reverse(by_key[{each.entity_type, each.key}])) {
      if (earlier.id >= each.id) continue;
      if (earlier.status != store::Status::purged || earlier.is_id_reused) break;
      repeated[each.id].push_back(earlier);
      if (!may_be_repeat(earlier)) break;
    }
  }
  return repeated;
}

void inherit_claims(Run& run, const Tombstones& tombstones) {
  if (std::ranges::none_of(tombstones, may_be_repeat)) return;
  std::map<std::int64_t, Tombstones> repeated;
  run.database.read(
      [&](sql::Transaction& tx) { repeated = repeated_deletions(tx, run.store(), tombstones); });
  std::map<std::int64_t, std::int64_t> heirs;
  store::Ids ids;
  for (const auto& [id, earlier] : repeated) heirs[ids.emplace_back(earlier.front().id)] = id;
  for (std::optional<store::Claim> last; !ids.empty();) {
    store::Claims page;
    run.batch([&](sql::Transaction& tx) {
      store::read_tombstones(tx, run.store(), store::ids_of(tombstones), sql::Lock::wait);
      page = store::claims_of(tx, run.store(), ids, last, claims_inherited_at_once,
                              store::is_dependent_claim());
      store::Claims copies = page;
      for (store::Claim& claim : copies) {
        claim.deletion = heirs.at(claim.deletion);
        if (!claim.is_redacted()) claim.mark.reset();
      }
      store::save_claims(tx, run.store(), copies, {});
      return Counts();
    });
    if (std::ssize(page) < claims_inherited_at_once) return;
    last = page.back();
  }
}

}  // namespace sexton::erasure
