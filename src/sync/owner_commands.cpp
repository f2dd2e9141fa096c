#include "sync/owner_commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "store/deletion_queries.h"
#include "sync/tenants.h"

namespace sexton::sync {

using protocol::Event;
using protocol::OwnerCommand;
using store::Tombstone;

CommandApplier::CommandApplier(erasure::Run& run, sql::Transaction& tx,
                               store::Transitions& transitions, EventTombstones& tombstones,
                               const std::vector<const Event*>& events)
    : run_(run), tx_(tx), transitions_(transitions), tombstones_(tombstones) {
  look_up(events);
}

// A service that the owner did not know yet gets the deletion again, once it has announced itself.
bool CommandApplier::is_addressed_here(const Event& event) const {
  const erasure::Database& database = run_.database;
  return !event.recipients || event.installation == database.control.installation ||
         std::ranges::any_of(*event.recipients, [&](const std::string& each) {
           return each == database.control.installation || each == database.config.service;
         });
}

const graph::Entity& CommandApplier::entity_of(const Event& event) const {
  return *run_.model().point_of(event.entity_type)->entity;
}

// Looks up the entities' keys, but only for the events that may need a claim.
void CommandApplier::look_up(const std::vector<const Event*>& events) {
  std::map<std::string, store::Names> ids;
  for (const Event* event : events) {
    if (tenant_fault(entity_of(*event), *event)) continue;
    const auto known = tombstones_.find(event->deletion);
    if (known == tombstones_.end()
            ? is_addressed_here(*event)
            : event->command == OwnerCommand::ordered && known->second.is_undone()) {
      ids[event->entity_type].push_back(local_id_of(entity_of(*event), *event));
    }
  }
  for (auto& [type, some] : ids) {
    std::ranges::sort(some);
    some.erase(std::unique(some.begin(), some.end()), some.end());
    std::vector<erasure::NamedEntity> found =
        erasure::look_up(tx_, nullptr, *run_.model().point_of(type)->entity, some);
    for (std::size_t i = 0; i < some.size(); ++i) entities_[{type, some[i]}] = std::move(found[i]);
  }
}

std::optional<std::string> CommandApplier::add(const Event& event) {
  const auto found = tombstones_.find(event.deletion);
  if (found == tombstones_.end()) return is_addressed_here(event) ? start(event) : std::nullopt;
  Tombstone& tombstone = found->second;
  const graph::Entity& entity = entity_of(event);
  // A producer may reuse an eventId by mistake. The tombstone has the row's own spelling of the ID,
  // which a collation may let differ, so the ID is compared only for an unmanaged EntityDeleted.
  const bool is_first = event.command == OwnerCommand::deleted && !event.is_managed;
  if (tombstone.entity_type != event.entity_type ||
      (is_first && !erasure::is_same_id(entity, tombstone.entity_id, local_id_of(entity, event)))) {
    return "its deletion is that of " + tombstone.name();
  }
  if (tombstone.is_received() && tombstone.protocol_state.origin != event.service) {
    return fmt::format("its deletion came from \"{}\"", tombstone.protocol_state.origin);
  }
  // A repeat that is meant for another service asks nothing of one that has had the command.
  if (event.command <= tombstone.protocol_state.received && !is_addressed_here(event))
    return std::nullopt;
  const protocol::Effects effects = advance(tombstone, event);
  if (event.command == OwnerCommand::reused && tombstone.is_received())
    release_id(tombstone, event);
  has_revived_ |= effects.is_revived;
  if (effects.is_revived) claim(tombstone, event);
  if (!effects.is_too_late) return std::nullopt;
  return fmt::format("{} cannot be restored: its purge has started here", tombstone.name());
}

// The entity may have been erased more than once, by its owner before and by this service since.
void CommandApplier::release_id(const Tombstone& reused, const Event& event) {
  store::Names others;
  for (const Tombstone& each :
       store::find_by_entities(tx_, run_.store(), reused.entity_type, {reused.entity_id})) {
    const bool is_same_entity = each.id < reused.id ? each.status == store::Status::purged
                                                    : each.protocol_state.origin.empty();
    if (each.id != reused.id && each.is_received() && is_same_entity)
      others.push_back(each.event_id);
  }
  for (const Tombstone& each : store::lock_by_events(tx_, run_.store(), others))
    advance(tombstones_.try_emplace(each.event_id, each).first->second, event);
}

std::optional<std::string> CommandApplier::start(const Event& event) {
  const graph::Entity& entity = entity_of(event);
  std::optional<std::string> fault = tenant_fault(entity, event);
  if (!fault) {
    const erasure::NamedEntity& named =
        entities_.at({event.entity_type, local_id_of(entity, event)});
    if (!named.has_wrong_tenant) {
      create(event, named);
      return std::nullopt;
    }
    fault = fmt::format("its tenantId is not that of the {} with its ID here", entity.name());
  }
  if (auto refusal = tenant_refusal(event, *fault); refusal && !entity.is_owned())
    transitions_.outbox().add(std::move(*refusal));
  return fault;
}

void CommandApplier::create(const Event& event, const erasure::NamedEntity& named) {
  const erasure::ClaimPoint& point = *run_.model().point_of(event.entity_type);
  const bool is_own = point.entity->is_owned();
  const Instant now = transitions_.now();
  // A producer that sends nothing but EntityDeleted gets a whole grace period, however late it is.
  const Instant purge_at =
      event.is_managed ? event.purge_at.value_or(now) : now + point.entity->config->grace;
  Tombstone& tombstone = tombstones_[event.deletion] =
      transitions_.create({.entity_type = event.entity_type,
                           .entity_id = named.id,
                           .key = named.key,
                           .intent = event.intent,
                           .event_id = event.deletion,
                           .root_event_id = event.root_event_id,
                           .at = event.occurred_at},
                          {.source = is_own ? store::Source::request : store::Source::stream,
                           .purge_at = purge_at,
                           .needs_marking = point.needs_marking,
                           .origin = is_own ? "" : event.service},
                          is_own ? "again, from the stream" : "by service " + event.service);
  advance(tombstone, event);
  if (tombstone.is_undone()) return;
  claim(tombstone, event);
  ++created_;
}

// A deletion that was pending when these events were read still has its claim.
void CommandApplier::claim(const Tombstone& tombstone, const Event& event) {
  const auto named = entities_.find({event.entity_type, local_id_of(entity_of(event), event)});
  if (named == entities_.end() || named->second.has_wrong_tenant) return;
  const std::int64_t target = run_.model().point_of(tombstone.entity_type)->id;
  claims_.push_back(store::root_claim(tombstone, target, named->second.row_key));
}

protocol::Effects CommandApplier::advance(Tombstone& tombstone, const Event& event) {
  const bool is_unmanaged = event.command == OwnerCommand::deleted && !event.is_managed;
  return transitions_.apply(
      tombstone,
      store::input::CommandReceived{is_unmanaged ? OwnerCommand::none : event.command,
                                    event.is_irrevocable, event.is_batched},
      {"from the stream"});
}

std::int64_t CommandApplier::save() {
  // A deletion whose restore had not finished still has its claim.
  if (has_revived_) {
    store::save_claims(tx_, run_.store(), claims_, {});
  } else {
    store::insert_claims(tx_, run_.store(), claims_);
  }
  return created_;
}

}  // namespace sexton::sync
