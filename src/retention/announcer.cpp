#include "retention/announcer.h"

#include <algorithm>
#include <map>

#include "base/ids.h"
#include "state/audit.h"

namespace sexton::retention {
namespace {

using state::Claims;
using state::Status;
using state::Tombstone;
using state::Tombstones;

Claims claims_in(const cascade::Scope& scope, const std::vector<std::uint32_t>& owners,
                 const cascade::Sighting& sighting) {
  Claims claims;
  const auto ids = scope.ids(sighting.node);
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (owners[ids[row]] == cascade::no_owner || scope.is_absent(ids[row])) continue;
    auto claim =
        sighting.claim(scope.plan().nodes[sighting.node], scope.rows(sighting.node), row, {});
    if (claim) claims.push_back(std::move(*claim));
  }
  return claims;
}

// An entity that was being erased keeps that deletion, which can no longer be undone. Its claim is
// taken from `claims`.
Tombstones take_over(sql::Transaction& tx, const state::Store& store, Claims& claims, Instant now) {
  state::Names keys;
  for (const state::Claim& claim : claims) keys.push_back(claim.row_key);
  std::map<std::int64_t, std::string> roots;
  state::Ids ids;
  for (const state::Claim& claim : state::claims_on(tx, store, claims.front().target, keys)) {
    if (claim.is_root) roots[ids.emplace_back(claim.deletion)] = claim.row_key;
  }
  Tombstones stones = state::read_tombstones(tx, store, ids, sql::Lock::wait);
  std::erase_if(stones, [](const Tombstone& stone) {
    return !stone.is_pending() && stone.status != Status::confirmed;
  });
  keys.clear();
  for (Tombstone& stone : stones) {
    keys.push_back(roots.at(stone.id));
    stone.source = state::Source::expiry;
    stone.purge_at = std::min(stone.purge_at, now);
    stone.ask_for_review(now);
  }
  std::ranges::sort(keys);
  std::erase_if(claims, [&](const state::Claim& claim) {
    return std::ranges::binary_search(keys, claim.row_key);
  });
  return stones;
}

}  // namespace

Announcer::Announcer(const state::Store& store, state::Voice voice, std::string config_hash,
                     std::vector<graph::Entity> entities, cascade::Plan& plan)
    : store_(store),
      voice_(std::move(voice)),
      config_hash_(std::move(config_hash)),
      entities_(std::move(entities)) {
  std::vector<std::size_t> families;
  for (const graph::Entity& entity : entities_) {
    if (!entity.is_owned()) continue;
    cascade::Target& target = targets_.emplace_back(
        cascade::target_of(entity.key, entity.config->place, store.dialect()));
    target.entity = &entity;
    for (std::size_t node = 0; node < plan.nodes.size(); ++node) {
      if (!graph::overlaps(plan.nodes[node].relation, entity.key.relation)) continue;
      sightings_.push_back(cascade::place_target(plan, node, target));
      families.push_back(plan.nodes[node].family);
    }
  }
  cascade::read_families(plan, families);
}

bool Announcer::covers(const std::string& entity_type) const {
  return std::ranges::any_of(sightings_, [&](const cascade::Sighting& each) {
    return each.target->entity->name() == entity_type;
  });
}

void Announcer::announce(sql::Transaction& tx, const cascade::Scope& scope,
                         const std::vector<std::uint32_t>& owners,
                         const std::string& reason) const {
  for (const cascade::Sighting& sighting : sightings_) {
    Claims claims = claims_in(scope, owners, sighting);
    if (claims.empty()) continue;
    state::AuditLog log(tx, store_, config_hash_);
    state::Outbox outbox(tx, store_, voice_, log.now());
    Tombstones stones = take_over(tx, store_, claims, log.now());
    const std::string request_id = random_uuid();
    for (state::Claim& claim : claims) {
      const Tombstone& stone =
          stones.emplace_back(Tombstone{.id = log.next_deletion(),
                                        .entity_type = claim.entity_type,
                                        .entity_id = claim.entity_id,
                                        .event_id = random_uuid(),
                                        .request_id = request_id,
                                        .source = state::Source::expiry,
                                        .intent = {.reason = reason},
                                        .key = claim.key,
                                        .deleted_at = log.now(),
                                        .status = Status::confirmed,
                                        .stage = state::Stage::deleted,
                                        .purge_at = log.now(),
                                        .changed_at = log.now(),
                                        .talk = {.phase = state::Phase::cleared,
                                                 .review_at = log.now(),
                                                 .told = state::Word::deleted}});
      claim.deletion = stone.id;
      claim.is_root = true;
      log.add(state::entry_about("expired", stone));
      outbox.add(state::word_on(stone, state::Word::deleted));
    }
    state::save_tombstones(tx, store_, stones);
    state::save_claims(tx, store_, claims, {});
    outbox.save();
    log.save();
  }
}

}  // namespace sexton::retention
