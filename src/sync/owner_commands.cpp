#include "sync/owner_commands.h"

#include "store/deletion_steps.h"
#include "store/reviews.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace sexton::sync {
namespace {

using protocol::Event;
using protocol::OwnerCommand;
using store::Phase;
using store::Source;
using store::Status;
using store::Tombstone;

bool is_undone(const Tombstone& tombstone) {
  return tombstone.status == Status::restoring || tombstone.status == Status::restored;
}

}  // namespace

CommandApplier::CommandApplier(erasure::Run& run, sql::Transaction& tx, store::AuditLog& log,
                               const std::vector<const Event*>& events)
    : run_(run), tx_(tx), log_(log) {
  const store::Store& store = run.store();
  store::Names ids;
  for (const Event* event : events) ids.push_back(event->deletion);
  for (Tombstone& tombstone : store::lock_by_events(tx, store, ids)) {
    Entry& entry = entries_[tombstone.event_id];
    entry.tombstone = std::move(tombstone);
  }
  std::erase_if(ids, [&](const std::string& id) { return entries_.contains(id); });
  for (const Tombstone& tombstone : store::history_of_events(tx, store, ids))
    entries_[tombstone.event_id] = {tombstone, true};
  look_up(events);
}

// Looks up the entities' keys, but only for the events that may need a claim.
void CommandApplier::look_up(const std::vector<const Event*>& events) {
  std::map<std::string, store::Names> ids;
  for (const Event* event : events) {
    const auto entry = entries_.find(event->deletion);
    if (entry == entries_.end() ||
        (event->command == OwnerCommand::ordered && is_undone(entry->second.tombstone))) {
      ids[event->entity_type].push_back(event->entity_id);
    }
  }
  for (auto& [type, some] : ids) {
    std::ranges::sort(some);
    some.erase(std::unique(some.begin(), some.end()), some.end());
    const std::vector<erasure::NamedEntity> found_entities =
        erasure::look_up(tx_, nullptr, *run_.model().point_of(type)->entity, some);
    for (std::size_t i = 0; i < some.size(); ++i) entities_[{type, some[i]}] = found_entities[i];
  }
}

std::optional<std::string> CommandApplier::add(const Event& event) {
  const auto found = entries_.find(event.deletion);
  if (found == entries_.end()) return advance(create(event), event);
  const Tombstone& tombstone = found->second.tombstone;
  const graph::Entity& entity = *run_.model().point_of(event.entity_type)->entity;
  // A producer may reuse an eventId by mistake. The tombstone has the row's own spelling of the ID,
  // which a collation may let differ, so the ID is compared only for an unmanaged EntityDeleted.
  const bool is_first = event.command == OwnerCommand::deleted && !event.is_managed;
  if (tombstone.entity_type != event.entity_type ||
      (is_first && !erasure::is_same_id(entity, tombstone.entity_id, event.entity_id))) {
    return "its deletion is that of " + tombstone.name();
  }
  if (tombstone.is_received() && tombstone.protocol_state.origin != event.service) {
    return fmt::format("its deletion came from \"{}\"", tombstone.protocol_state.origin);
  }
  return advance(found->second, event);
}

CommandApplier::Entry& CommandApplier::create(const Event& event) {
  const erasure::ClaimPoint& point = *run_.model().point_of(event.entity_type);
  const erasure::NamedEntity& named = entities_.at({event.entity_type, event.entity_id});
  const bool is_own = point.entity->is_owned();
  const Instant now = log_.now();
  Entry& entry = entries_[event.deletion];
  Tombstone& tombstone = entry.tombstone;
  tombstone =
      store::create_tombstone(log_,
                              {.entity_type = event.entity_type,
                               .entity_id = named.id,
                               .key = named.key,
                               .source = is_own ? Source::request : Source::stream,
                               .intent = event.intent,
                               .event_id = event.deletion,
                               .request_id = event.deletion,
                               .at = event.occurred_at},
                              is_own ? "again, from the stream" : "by service " + event.service);
  if (!point.needs_marking) tombstone.stage = store::Stage::marked;
  // A producer that sends nothing but EntityDeleted gets a whole grace period, however late it is.
  tombstone.purge_at =
      event.is_managed ? event.purge_at.value_or(now) : now + point.entity->config->grace;
  tombstone.changed_at = now;
  tombstone.protocol_state = {.phase = Phase::agreeing,
                              .origin = is_own ? "" : event.service,
                              .root_event_id = event.root_event_id};
  touch(entry);
  claim(tombstone, named);
  if (event.command != OwnerCommand::withdrawn) ++created_;
  return entry;
}

void CommandApplier::claim(const Tombstone& tombstone, const erasure::NamedEntity& named) {
  const std::int64_t target = run_.model().point_of(tombstone.entity_type)->id;
  claims_.push_back(store::root_claim(tombstone, target, named.row_key));
}

std::optional<std::string> CommandApplier::advance(Entry& entry, const Event& event) {
  Tombstone& tombstone = entry.tombstone;
  store::ProtocolState& protocol_state = tombstone.protocol_state;
  const OwnerCommand command = event.command == OwnerCommand::deleted && !event.is_managed
                                   ? OwnerCommand::none
                                   : event.command;
  if (command < protocol_state.received) return std::nullopt;
  if (command == OwnerCommand::withdrawn) return withdraw(entry);
  if (command == OwnerCommand::ordered && protocol_state.received != command) {
    order(entry, event);
    return std::nullopt;
  }
  if (tombstone.is_pending() && event.is_irrevocable && !tombstone.is_irrevocable()) {
    tombstone.source = tombstone.is_received() ? Source::imposed : Source::capture;
    touch(entry);
  }
  if (tombstone.is_pending() && command == OwnerCommand::proposed &&
      tombstone.purge_at > log_.now()) {
    tombstone.purge_at = log_.now();
    touch(entry);
  }
  if (!tombstone.is_received()) {
    if (protocol_state.published == OwnerCommand::none)
      protocol_state.published = OwnerCommand::deleted;
  } else if (command != OwnerCommand::none && !is_undone(tombstone)) {
    // An owner that repeats itself may have missed the answer.
    if (std::exchange(protocol_state.received, command) == command)
      protocol_state.reply = protocol::Reply::none;
    reopen(entry);
  }
  return std::nullopt;
}

std::optional<std::string> CommandApplier::withdraw(Entry& entry) {
  Tombstone& tombstone = entry.tombstone;
  if (is_undone(tombstone)) return std::nullopt;
  if (!tombstone.is_pending()) {
    if (!tombstone.is_received()) return std::nullopt;
    return fmt::format("{} cannot be restored: its purge has started here", tombstone.name());
  }
  (tombstone.is_received() ? tombstone.protocol_state.received
                           : tombstone.protocol_state.published) = OwnerCommand::withdrawn;
  tombstone.set_status(Status::restoring, log_.now());
  ++tombstone.revision;
  log_.add(store::entry_about("restored", tombstone, "from the stream"));
  touch(entry);
  return std::nullopt;
}

// An order to purge outranks a restore. The owner can have sent both only across a restored backup,
// or for an entity that left one deletion's scope and was purged with another of the same root.
void CommandApplier::order(Entry& entry, const Event& event) {
  Tombstone& tombstone = entry.tombstone;
  const bool has_started = !tombstone.is_pending() && !is_undone(tombstone);
  if (has_started && !tombstone.is_received()) return;
  tombstone.protocol_state.received = OwnerCommand::ordered;
  tombstone.protocol_state.reply = protocol::Reply::none;
  reopen(entry);
  if (has_started) return;
  if (is_undone(tombstone)) {
    // It may have been pending when this batch began, and then it still has its claim.
    const auto named = entities_.find({event.entity_type, event.entity_id});
    if (named != entities_.end()) claim(tombstone, named->second);
    tombstone.stage = store::Stage::recorded;
    tombstone.expire_at.reset();
    ++tombstone.revision;
  }
  tombstone.set_status(Status::pending, log_.now());
  tombstone.purge_at = std::min(tombstone.purge_at, log_.now());
  tombstone.protocol_state.phase = Phase::cleared;
  // There is no reply to send until the purge has run.
  tombstone.protocol_state.review_at.reset();
}

void CommandApplier::reopen(Entry& entry) {
  if (std::exchange(entry.is_past, false)) revived_.push_back(entry.tombstone.id);
  if (entry.tombstone.protocol_state.phase == Phase::finished)
    entry.tombstone.protocol_state.phase = Phase::cleared;
  touch(entry);
}

void CommandApplier::touch(Entry& entry) {
  entry.tombstone.ask_for_review(log_.now());
  entry.is_changed = true;
}

std::int64_t CommandApplier::save() {
  const store::Store& store = run_.store();
  store::Tombstones changed;
  for (auto& [id, entry] : entries_) {
    if (entry.is_changed) changed.push_back(std::move(entry.tombstone));
  }
  std::ranges::sort(changed, {}, &Tombstone::id);
  store::remove_from_history(tx_, store, revived_);
  store::save_tombstones(tx_, store, changed);
  store::save_claims(tx_, store, claims_, {});
  return created_;
}

}  // namespace sexton::sync
