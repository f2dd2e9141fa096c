#include "erasure/expiry/deletion_publisher.h"

#include <algorithm>
#include <map>

#include "base/ids.h"
#include "store/subscribers.h"
#include "store/transitions.h"

namespace sexton::erasure {
namespace {

using store::Claims;
using store::Status;
using store::Tombstone;

Claims claims_in(const cascade::BatchRows& batch_rows, const std::vector<std::uint32_t>& owners,
                 const cascade::ClaimKeyAtNode& claim_key) {
  Claims claims;
  const auto ids = batch_rows.ids(claim_key.node);
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (owners[ids[row]] == cascade::no_owner || batch_rows.is_absent(ids[row])) continue;
    auto claim = claim_key.claim(batch_rows.plan().nodes[claim_key.node],
                                 batch_rows.rows(claim_key.node), row, {});
    if (claim) claims.push_back(std::move(*claim));
  }
  return claims;
}

// An entity that was being erased keeps that deletion, which can no longer be undone. Its claim is
// taken from `claims`.
void take_over(sql::Transaction& tx, const store::Store& store, store::Transitions& transitions,
               Claims& claims) {
  store::Names keys;
  for (const store::Claim& claim : claims) keys.push_back(claim.row_key);
  std::map<std::int64_t, std::string> roots;
  store::Ids ids;
  for (const store::Claim& claim : store::claims_on(tx, store, claims.front().target, keys)) {
    if (claim.is_root) roots[ids.emplace_back(claim.deletion)] = claim.row_key;
  }
  keys.clear();
  for (Tombstone& tombstone : transitions.lock(ids)) {
    if (!tombstone.is_pending() && tombstone.status != Status::confirmed) continue;
    keys.push_back(roots.at(tombstone.id));
    transitions.apply(tombstone, store::input::RowExpired());
  }
  std::ranges::sort(keys);
  std::erase_if(claims, [&](const store::Claim& claim) {
    return std::ranges::binary_search(keys, claim.row_key);
  });
}

}  // namespace

DeletionPublisher::DeletionPublisher(const store::Store& store, store::EventSender sender,
                                     std::string config_hash, std::vector<graph::Entity> entities,
                                     cascade::PlanBuilder& builder)
    : store_(store),
      sender_(std::move(sender)),
      config_hash_(std::move(config_hash)),
      entities_(std::move(entities)) {
  const cascade::Plan& plan = builder.draft();
  std::vector<std::size_t> families;
  for (const graph::Entity& entity : entities_) {
    if (!entity.is_owned()) continue;
    cascade::ClaimKey& target = keys_.emplace_back(
        cascade::make_claim_key(entity.key, entity.config->place, store.dialect()));
    target.set_entity(entity, store.dialect());
    for (std::size_t node = 0; node < plan.nodes.size(); ++node) {
      if (plan.nodes[node].only_redacts ||
          !graph::overlaps(plan.nodes[node].relation, entity.key.relation))
        continue;
      claim_keys_.push_back(cascade::read_claim_key(builder, node, target));
      families.push_back(plan.nodes[node].family);
    }
  }
  builder.read_families(families);
}

bool DeletionPublisher::covers(const std::string& entity_type) const {
  return std::ranges::any_of(claim_keys_, [&](const cascade::ClaimKeyAtNode& each) {
    return each.target->entity->name() == entity_type;
  });
}

void DeletionPublisher::announce(sql::Transaction& tx, const cascade::BatchRows& batch_rows,
                                 const std::vector<std::uint32_t>& owners,
                                 const std::string& reason) const {
  for (const cascade::ClaimKeyAtNode& claim_key : claim_keys_) {
    Claims claims = claims_in(batch_rows, owners, claim_key);
    if (claims.empty()) continue;
    store::AuditLog log(tx, store_, config_hash_);
    store::Transitions transitions(tx, store_, log, sender_);
    take_over(tx, store_, transitions, claims);
    const graph::Entity& entity = *claim_key.target->entity;
    const store::input::Announced announced{store::audience_of(
        store::read_subscribers(tx, store_), entity.name(), entity.config->require)};
    const std::string request_id = random_uuid();
    for (store::Claim& claim : claims) {
      Tombstone tombstone =
          transitions.create({.entity_type = claim.entity_type,
                              .entity_id = claim.entity_id,
                              .key = claim.key,
                              .intent = {.reason = reason},
                              .request_id = request_id},
                             {.source = store::Source::expiry, .purge_at = log.now()});
      transitions.apply(tombstone, announced);
      claim.deletion = tombstone.id;
      claim.is_root = true;
    }
    transitions.save();
    store::save_claims(tx, store_, claims, {});
  }
}

}  // namespace sexton::erasure
