#include "sync/event_handler.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "erasure/hourly_limit.h"
#include "protocol/event_batch.h"
#include "store/answers.h"
#include "store/delays.h"
#include "store/existence_queries.h"
#include "store/notices.h"
#include "store/orphan_scans.h"
#include "store/resends.h"
#include "store/reviews.h"
#include "store/stream_state.h"
#include "store/subscribers.h"
#include "sync/owner_commands.h"
#include "sync/subscriber_votes.h"

namespace sexton::sync {
namespace {

using protocol::Event;
using protocol::ExistenceQuery;
using protocol::OwnerCommand;

// A copy that has adopted a name of its own keeps its original's installation.
bool is_ours(const erasure::Database& database, const Event& event) {
  return event.installation == database.control.installation &&
         event.service == database.config.service;
}

// The owner consumes replies, existence queries and its own commands. Subscribers consume commands
// and the answers to existence queries.
bool concerns(const erasure::Run& run, const Event& event) {
  if (event.is_announcement()) return event.service != run.database.config.service;
  const bool is_owned = run.model().point_of(event.entity_type)->entity->is_owned();
  if (event.query != ExistenceQuery::none)
    return is_owned == (event.query == ExistenceQuery::question);
  if (!is_owned) {
    return event.command != OwnerCommand::none && !is_ours(run.database, event);
  }
  return event.command == OwnerCommand::none || is_ours(run.database, event);
}

bool is_foreign(const erasure::Run& run, const Event& event) {
  const graph::Entity& entity = *run.model().point_of(event.entity_type)->entity;
  return !entity.is_owned() && erasure::is_foreign_id(entity, event.entity_id);
}

bool is_awaited(const Event& event) {
  return event.is_managed || event.command != OwnerCommand::deleted;
}

std::string fault_in(const erasure::Run& run, const Event& event, const std::string& sender) {
  if (!sender.empty() && event.service != sender) {
    return fmt::format("it is in the topic of \"{}\", and its sourceService is another", sender);
  }
  if (event.command == OwnerCommand::none && event.query != ExistenceQuery::answer) return {};
  const graph::Entity& entity = *run.model().point_of(event.entity_type)->entity;
  const std::vector<std::string>& owners = entity.config->owners;
  if (!owners.empty() && std::ranges::count(owners, event.service) == 0) {
    return fmt::format("it is from \"{}\", and entity {} belongs to {}", event.service,
                       entity.name(), fmt::join(owners, ", "));
  }
  if (event.query == ExistenceQuery::answer) return {};
  if (is_foreign(run, event)) {
    return is_awaited(event) ? "" : "entityId is not spelt as a key of " + entity.name();
  }
  const std::optional<std::string> fault = erasure::fault_in(entity, event.entity_id);
  return fault ? "entityId " + *fault : "";
}

class EventHandler {
 public:
  EventHandler(erasure::Run& run, sql::Transaction& tx, store::AuditLog& log)
      : run_(run),
        store_(run.store()),
        tx_(tx),
        log_(log),
        transitions_(run.database.transitions(tx, log)) {}

  HandledEvents run(std::span<const InboundEvent> inbound_events) {
    for (const InboundEvent& inbound : inbound_events) sort(inbound);
    recall_notices();
    lock_tombstones();
    apply_commands();
    take_answers();
    handled_.is_over_cap =
        erasure::pause_if_over_limit(run_.database, tx_, log_, handled_.deletions);
    store::save_dead_letters(tx_, store_, handled_.dead);
    transitions_.save();
    return handled_;
  }

 private:
  void sort(const InboundEvent& inbound) {
    if (!inbound.raw.cause.empty()) handled_.dead.push_back(inbound.raw);
    if (!inbound.event) return;
    const Event& event = *inbound.event;
    if (event.is_announcement()) return take_announcement(inbound);
    if (event.query != ExistenceQuery::none) return take_query(event);
    if (event.reply != protocol::Reply::none) return add_answer(event);
    if (is_foreign(run_, event)) return answer_for_no_rows(event);
    const bool is_notice = is_ours(run_.database, event) && !event.root_event_id.empty();
    (is_notice ? notices_ : commands_).push_back(&inbound);
  }

  // The query is only stored here. Its IDs are looked up in a separate batch, which throttles can
  // delay.
  void take_query(const Event& event) {
    if (!store::save_existence_event(tx_, store_, event)) return;
    if (event.query == ExistenceQuery::answer)
      store::add_owner(tx_, store_, event.service, {event.entity_type});
    store::wake_for_orphans(tx_, store_, log_.now());
  }

  void answer_for_no_rows(const Event& command) {
    transitions_.outbox().add({.reply = protocol::Reply::purged,
                               .entity_type = command.entity_type,
                               .entity_id = command.entity_id,
                               .deletion = command.deletion,
                               .root_event_id = command.root_event_id,
                               .number = 1});
  }

  void set_aside(const InboundEvent& inbound, std::string cause) {
    InboundEvent rejected = inbound;
    rejected.reject(std::move(cause));
    handled_.dead.push_back(std::move(rejected.raw));
  }

  void take_announcement(const InboundEvent& inbound) {
    const Event& event = *inbound.event;
    const store::Subscriber before = store::read_subscribers(tx_, store_)[event.service];
    if (event.occurred_at < before.announced_at) return;
    const store::Subscriber now{event.entity_types, event.occurred_at, event.installation};
    bool has_changed = false;
    bool is_behind = false;
    for (const graph::Entity& each : run_.entities()) {
      if (!each.is_owned()) continue;
      has_changed |= before.refers_to(each.name()) != now.refers_to(each.name());
      is_behind |=
          now.refers_to(each.name()) && (event.needs_resend || !before.refers_to(each.name()));
    }
    store::save_subscriber(tx_, store_, event.service, now, has_changed || is_behind);
    if (is_behind) store::start_resend(tx_, store_, event.service);
    store::drop_owner(tx_, store_, event.service);
    store::add_owner(tx_, store_, event.service, event.owned_types);
  }

  void add_answer(const Event& event) {
    if (event.reply == protocol::Reply::delayed) {
      delays_.push_back({event.deletion, event.service, event.number, event.refusal});
      return;
    }
    store::Answer& answer = answers_.emplace_back(store::Answer{.event_id = event.deletion,
                                                                .service = event.service,
                                                                .reply = event.reply,
                                                                .number = event.number,
                                                                .refusal = event.refusal,
                                                                .purged = event.services,
                                                                .changed_at = log_.now(),
                                                                .caveats = event.caveats});
    if (event.reply == protocol::Reply::purged) add(answer.purged[event.service], event.tables);
  }

  // Rebuilds, from this service's own events, the notices that a restored backup has lost.
  void recall_notices() {
    store::Names ids;
    for (const InboundEvent* inbound : notices_) ids.push_back(inbound->event->deletion);
    std::map<std::string, store::Notice> known;
    for (const store::Notice& each : store::read_notices(tx_, store_, ids))
      known[each.event_id] = each;
    std::map<std::string, store::Notice> recalled;
    for (const InboundEvent* inbound : notices_) {
      const Event& event = *inbound->event;
      store::Notice& notice = known[event.deletion];
      if (event.command <= notice.command || event.command == OwnerCommand::reused ||
          is_past(event.intent.causation_id))
        continue;
      notice = {event.deletion,
                event.intent.causation_id,
                event.root_event_id,
                event.entity_type,
                event.entity_id,
                event.command,
                0,
                log_.now()};
      recalled[event.deletion] = notice;
      if (event.command == OwnerCommand::ordered) adopt(*inbound);
    }
    store::Notices all;
    for (const auto& [id, notice] : recalled)
      republished_.push_back(all.emplace_back(notice).cause);
    store::save_notices(tx_, store_, all);
  }

  bool is_past(const std::string& event_id) {
    return !store::tombstones_of_events(tx_, store_, {event_id}, store::Era::history).empty();
  }

  // Gives the entity a deletion of its own, since in the backup it may not yet belong to the parent
  // that it was purged with.
  void adopt(const InboundEvent& inbound) {
    Event& event = *adopted_.emplace_back(inbound).event;
    event.deletion = protocol::derived_id(event.deletion, event.entity_type, event.entity_id);
    event.root_event_id.clear();
    commands_.push_back(&adopted_.back());
  }

  // Reads each tombstone once, so that all its changes are made to one copy.
  void lock(store::Names event_ids) {
    std::erase_if(event_ids, [&](const std::string& id) { return tombstones_.contains(id); });
    for (store::Tombstone& each : store::lock_by_events(tx_, store_, event_ids)) {
      std::string id = each.event_id;
      tombstones_.emplace_hint(tombstones_.end(), std::move(id), std::move(each));
    }
  }

  void lock_tombstones() {
    store::Names ids = republished_;
    for (const InboundEvent* inbound : commands_) ids.push_back(inbound->event->deletion);
    for (const store::Answer& answer : answers_) ids.push_back(answer.event_id);
    lock(std::move(ids));
    apply_to(republished_, store::input::Republished());
  }

  void apply_to(const store::Names& event_ids, const store::input::Any& input) {
    for (const std::string& id : event_ids) {
      if (const auto found = tombstones_.find(id); found != tombstones_.end())
        transitions_.apply(found->second, input);
    }
  }

  void apply_commands() {
    std::vector<const Event*> events;
    for (const InboundEvent* inbound : commands_) events.push_back(&*inbound->event);
    CommandApplier applier(run_, tx_, transitions_, tombstones_, events);
    for (const InboundEvent* inbound : commands_) {
      if (const auto fault = applier.add(*inbound->event)) set_aside(*inbound, *fault);
    }
    handled_.deletions = applier.save();
  }

  void take_answers() {
    store::Answers others;
    for (store::Answer& answer : answers_) {
      const auto found = tombstones_.find(answer.event_id);
      if (found != tombstones_.end() && !found->second.is_received()) {
        take_answer(transitions_, found->second, answer);
      } else {
        others.push_back(std::move(answer));
      }
    }
    store::Names changed = store::save_later_answers(tx_, store_, others);
    std::ranges::move(store::save_later_delays(tx_, store_, delays_), std::back_inserter(changed));
    store::Names causes;
    for (const store::Notice& notice : store::read_notices(tx_, store_, changed))
      causes.push_back(notice.cause);
    lock(causes);
    apply_to(causes, store::input::ReviewRequested());
  }

  erasure::Run& run_;
  const store::Store& store_;
  sql::Transaction& tx_;
  store::AuditLog& log_;
  store::Transitions transitions_;
  EventTombstones tombstones_;
  std::vector<const InboundEvent*> commands_;
  std::vector<const InboundEvent*> notices_;
  std::deque<InboundEvent> adopted_;
  store::Answers answers_;
  store::Delays delays_;
  store::Names republished_;  // deletions whose notices were recalled
  HandledEvents handled_;
};

}  // namespace

void InboundEvent::reject(std::string cause) {
  if (event && event->is_batched) raw.payload = protocol::encode(*event);
  raw.cause = std::move(cause);
  event.reset();
}

std::vector<InboundEvent> parse_events(const erasure::Run& run, store::DeadLetter raw) {
  store::Names wanted;
  for (const graph::Entity& entity : run.entities()) wanted.push_back(entity.name());
  raw.cause.clear();
  std::vector<Event> events;
  try {
    events = protocol::unpack(raw.payload, wanted);
  } catch (const protocol::Malformed& malformed) {
    raw.cause = malformed.what();
    return {{std::move(raw)}};
  }
  // The events of a batch are all of one kind.
  if (events.empty() || !concerns(run, events.front())) return {};
  if (events.front().is_batched) raw.payload.clear();
  std::vector<InboundEvent> inbound;
  inbound.reserve(events.size());
  for (Event& event : events) {
    std::string fault = fault_in(run, event, raw.sender);
    inbound.push_back({raw, std::move(event)});
    if (!fault.empty()) inbound.back().reject(std::move(fault));
  }
  return inbound;
}

HandledEvents handle_events(erasure::Run& run, sql::Transaction& tx, store::AuditLog& log,
                            std::span<const InboundEvent> inbound_events) {
  return EventHandler(run, tx, log).run(inbound_events);
}

}  // namespace sexton::sync
