#include "sync/event_handler.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "erasure/hourly_limit.h"
#include "store/answers.h"
#include "store/existence_queries.h"
#include "store/notices.h"
#include "store/orphan_scans.h"
#include "store/reviews.h"
#include "store/stream_state.h"
#include "store/subscribers.h"
#include "sync/owner_commands.h"

namespace sexton::sync {
namespace {

using protocol::Event;
using protocol::ExistenceQuery;
using protocol::OwnerCommand;

bool is_ours(const erasure::Database& database, const Event& event) {
  return event.installation == database.control.installation;
}

// The owner consumes replies, existence queries and its own commands. Subscribers consume commands
// and the answers to existence queries.
bool concerns(const erasure::Run& run, const Event& event) {
  if (event.is_announcement()) return !is_ours(run.database, event);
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
        outbox_(run.database.outbox(tx, log.now())) {}

  HandledEvents run(std::span<const InboundEvent> inbound_events) {
    for (const InboundEvent& inbound : inbound_events) sort(inbound);
    recall_notices();
    apply_commands();
    take_answers();
    handled_.is_over_cap =
        erasure::pause_if_over_limit(run_.database, tx_, log_, handled_.deletions);
    store::save_dead_letters(tx_, store_, handled_.dead);
    outbox_.save();
    log_.save();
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
    outbox_.add({.reply = protocol::Reply::purged,
                 .entity_type = command.entity_type,
                 .entity_id = command.entity_id,
                 .deletion = command.deletion,
                 .root_event_id = command.root_event_id,
                 .number = 1});
  }

  void set_aside(const InboundEvent& inbound, std::string cause) {
    handled_.dead.emplace_back(inbound.raw).cause = std::move(cause);
  }

  // Another database uses this service's name. An announcement older than this database's own is
  // taken to come from an earlier installation. After a newer one, this database announces itself
  // again, so that the other also detects the clash.
  void take_name_clash(const InboundEvent& inbound) {
    if (!store::was_announced_before(tx_, store_, inbound.event->occurred_at)) return;
    set_aside(inbound, std::string(store::name_clash_cause));
    if (!store::has_name_clash(tx_, store_)) store::expire_announcement(tx_, store_);
  }

  void take_announcement(const InboundEvent& inbound) {
    const Event& event = *inbound.event;
    if (event.service == run_.database.config.service) return take_name_clash(inbound);
    const store::Subscriber before = store::read_subscribers(tx_, store_)[event.service];
    if (event.occurred_at < before.announced_at) return;
    const bool matters = std::ranges::any_of(run_.entities(), [&](const graph::Entity& each) {
      return each.is_owned() && std::ranges::count(before.entity_types, each.name()) !=
                                    std::ranges::count(event.entity_types, each.name());
    });
    store::save_subscriber(tx_, store_, event.service, {event.entity_types, event.occurred_at},
                           matters);
    store::drop_owner(tx_, store_, event.service);
    store::add_owner(tx_, store_, event.service, event.owned_types);
  }

  void add_answer(const Event& event) {
    std::string detail = event.refusal;
    if (event.reply == protocol::Reply::purged) {
      protocol::ServiceCounts services = event.services;
      add(services[event.service], event.tables);
      detail = store::services_text(services);
    }
    answers_.push_back(
        {event.deletion, event.service, event.reply, event.number, detail, log_.now()});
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
      if (event.command <= notice.command || is_past(event.intent.causation_id)) continue;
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
    store::Names causes;
    for (const auto& [id, notice] : recalled) causes.push_back(all.emplace_back(notice).cause);
    store::save_notices(tx_, store_, all);
    store::republish_deletions(tx_, store_, causes, log_.now());
  }

  bool is_past(const std::string& event_id) {
    return !store::history_of_events(tx_, store_, {event_id}).empty();
  }

  // Gives the entity a deletion of its own, since in the backup it may not yet belong to the parent
  // that it was purged with.
  void adopt(const InboundEvent& inbound) {
    Event& event = *adopted_.emplace_back(inbound).event;
    event.deletion = protocol::derived_id(event.deletion, event.entity_type, event.entity_id);
    event.root_event_id.clear();
    commands_.push_back(&adopted_.back());
  }

  void apply_commands() {
    std::vector<const Event*> events;
    for (const InboundEvent* inbound : commands_) events.push_back(&*inbound->event);
    CommandApplier applier(run_, tx_, log_, events);
    for (const InboundEvent* inbound : commands_) {
      if (const auto fault = applier.add(*inbound->event)) set_aside(*inbound, *fault);
    }
    handled_.deletions = applier.save();
  }

  void take_answers() {
    const store::Names ids = store::save_later_answers(tx_, store_, answers_);
    std::set<std::string> woken(ids.begin(), ids.end());
    for (const store::Notice& notice : store::read_notices(tx_, store_, ids)) {
      woken.erase(notice.event_id);
      woken.insert(notice.cause);
    }
    store::review_answered(tx_, store_, {woken.begin(), woken.end()}, log_.now());
  }

  erasure::Run& run_;
  const store::Store& store_;
  sql::Transaction& tx_;
  store::AuditLog& log_;
  store::Outbox outbox_;
  std::vector<const InboundEvent*> commands_;
  std::vector<const InboundEvent*> notices_;
  std::deque<InboundEvent> adopted_;
  store::Answers answers_;
  HandledEvents handled_;
};

}  // namespace

InboundEvent parse_event(const erasure::Run& run, store::DeadLetter raw) {
  store::Names wanted;
  for (const graph::Entity& entity : run.entities()) wanted.push_back(entity.name());
  InboundEvent inbound{std::move(raw)};
  inbound.raw.cause.clear();
  try {
    const std::optional<Event> event = protocol::decode(inbound.raw.payload, wanted);
    if (!event || !concerns(run, *event)) return inbound;
    inbound.raw.cause = fault_in(run, *event, inbound.raw.sender);
    if (inbound.raw.cause.empty()) inbound.event = event;
  } catch (const protocol::Malformed& malformed) {
    inbound.raw.cause = malformed.what();
  }
  return inbound;
}

HandledEvents handle_events(erasure::Run& run, sql::Transaction& tx, store::AuditLog& log,
                            std::span<const InboundEvent> inbound_events) {
  return EventHandler(run, tx, log).run(inbound_events);
}

}  // namespace sexton::sync
