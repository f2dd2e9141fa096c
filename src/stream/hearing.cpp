#include "stream/hearing.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "erasure/cap.h"
#include "state/answers.h"
#include "state/inquiries.h"
#include "state/notices.h"
#include "state/subscribers.h"
#include "state/watches.h"
#include "stream/words.h"

namespace sexton::stream {
namespace {

using sql::Sql;
using state::Event;
using state::Inquiry;
using state::Word;

bool is_ours(const erasure::Site& site, const Event& event) {
  return event.installation == site.control.installation;
}

// An entity's owner hears replies, questions and its own words. Others hear words and answers.
bool concerns(const erasure::Service& service, const Event& event) {
  if (event.is_announcement()) return !is_ours(service.site, event);
  const bool is_owned = service.model().point_of(event.entity_type)->entity->is_owned();
  if (event.inquiry != Inquiry::none) return is_owned == (event.inquiry == Inquiry::question);
  if (!is_owned) {
    return event.word != Word::none && !is_ours(service.site, event);
  }
  return event.word == Word::none || is_ours(service.site, event);
}

bool is_foreign(const erasure::Service& service, const Event& event) {
  const graph::Entity& entity = *service.model().point_of(event.entity_type)->entity;
  return !entity.is_owned() && erasure::is_foreign_id(entity, event.entity_id);
}

bool is_awaited(const Event& event) {
  return event.is_managed || event.word != Word::deleted;
}

std::string fault_in(const erasure::Service& service, const Event& event,
                     const std::string& sender) {
  if (!sender.empty() && event.service != sender) {
    return fmt::format("it is in the topic of \"{}\", and its sourceService is another", sender);
  }
  if (event.word == Word::none && event.inquiry != Inquiry::answer) return {};
  const graph::Entity& entity = *service.model().point_of(event.entity_type)->entity;
  const std::vector<std::string>& owners = entity.config->owners;
  if (!owners.empty() && std::ranges::count(owners, event.service) == 0) {
    return fmt::format("it is from \"{}\", and entity {} belongs to {}", event.service,
                       entity.name(), fmt::join(owners, ", "));
  }
  if (event.inquiry == Inquiry::answer) return {};
  if (is_foreign(service, event)) {
    return is_awaited(event) ? "" : "entityId is not spelt as a key of " + entity.name();
  }
  const std::optional<std::string> fault = erasure::fault_in(entity, event.entity_id);
  return fault ? "entityId " + *fault : "";
}

class Hearing {
 public:
  Hearing(erasure::Service& service, sql::Transaction& tx, state::AuditLog& log)
      : service_(service),
        store_(service.store()),
        tx_(tx),
        log_(log),
        outbox_(service.site.outbox(tx, log.now())) {}

  Heard run(std::span<const Letter> letters) {
    for (const Letter& letter : letters) sort(letter);
    recall_notices();
    take_words();
    take_answers();
    heard_.is_over_cap = erasure::passes_cap(service_.site, tx_, log_, heard_.deletions);
    state::save_dead_letters(tx_, store_, heard_.dead);
    outbox_.save();
    log_.save();
    return heard_;
  }

 private:
  void sort(const Letter& letter) {
    if (!letter.raw.cause.empty()) heard_.dead.push_back(letter.raw);
    if (!letter.event) return;
    const Event& event = *letter.event;
    if (event.is_announcement()) return take_announcement(letter);
    if (event.inquiry != Inquiry::none) return take_inquiry(event);
    if (event.reply != state::Reply::none) return add_answer(event);
    if (is_foreign(service_, event)) return answer_for_no_rows(event);
    const bool is_notice = is_ours(service_.site, event) && !event.root_event_id.empty();
    (is_notice ? notices_ : words_).push_back(&letter);
  }

  // Looking IDs up is work for a batch of its own, which the throttles can hold back.
  void take_inquiry(const Event& event) {
    if (!state::keep_inquiry(tx_, store_, event)) return;
    if (event.inquiry == Inquiry::answer)
      state::add_owner(tx_, store_, event.service, {event.entity_type});
    state::wake_for_orphans(tx_, store_, log_.now());
  }

  void answer_for_no_rows(const Event& word) {
    outbox_.add({.reply = state::Reply::purged,
                 .entity_type = word.entity_type,
                 .entity_id = word.entity_id,
                 .deletion = word.deletion,
                 .root_event_id = word.root_event_id,
                 .number = 1});
  }

  void set_aside(const Letter& letter, std::string cause) {
    heard_.dead.emplace_back(letter.raw).cause = std::move(cause);
  }

  // An announcement from before this database's own is taken for that of an earlier installation.
  // So this one announces itself anew, and the other then learns of the clash too.
  void take_namesake(const Letter& letter) {
    const Sql table = store_.table("stream");
    const Sql is_later("SELECT 1 FROM {} WHERE announced_at < {}", table,
                       state::value_of(letter.event->occurred_at));
    if (tx_.query(is_later).empty()) return;
    set_aside(letter, std::string(state::namesake_cause));
    if (!state::has_namesake(tx_, store_))
      tx_.execute(Sql("UPDATE {} SET announced_at = NULL", table));
  }

  void take_announcement(const Letter& letter) {
    const Event& event = *letter.event;
    if (event.service == service_.site.config.service) return take_namesake(letter);
    const state::Subscriber before = state::read_subscribers(tx_, store_)[event.service];
    if (event.occurred_at < before.announced_at) return;
    const bool matters = std::ranges::any_of(service_.entities(), [&](const graph::Entity& each) {
      return each.is_owned() && std::ranges::count(before.entity_types, each.name()) !=
                                    std::ranges::count(event.entity_types, each.name());
    });
    state::save_subscriber(tx_, store_, event.service, {event.entity_types, event.occurred_at},
                           matters);
    state::drop_owner(tx_, store_, event.service);
    state::add_owner(tx_, store_, event.service, event.owned_types);
  }

  void add_answer(const Event& event) {
    std::string detail = event.refusal;
    if (event.reply == state::Reply::purged) {
      state::ServiceCounts services = event.services;
      add(services[event.service], event.tables);
      detail = state::services_text(services);
    }
    answers_.push_back(
        {event.deletion, event.service, event.reply, event.number, detail, log_.now()});
  }

  // What this service said of entities that went with others, and a restored backup has lost.
  void recall_notices() {
    state::Names ids;
    for (const Letter* letter : notices_) ids.push_back(letter->event->deletion);
    std::map<std::string, state::Notice> known;
    for (const state::Notice& each : state::read_notices(tx_, store_, ids))
      known[each.event_id] = each;
    std::map<std::string, state::Notice> recalled;
    for (const Letter* letter : notices_) {
      const Event& event = *letter->event;
      state::Notice& notice = known[event.deletion];
      if (event.word <= notice.word || is_past(event.intent.causation_id)) continue;
      notice = {event.deletion,
                event.intent.causation_id,
                event.root_event_id,
                event.entity_type,
                event.entity_id,
                event.word,
                0,
                log_.now()};
      recalled[event.deletion] = notice;
      if (event.word == Word::ordered) adopt(*letter);
    }
    state::Notices all;
    state::Names causes;
    for (const auto& [id, notice] : recalled) causes.push_back(all.emplace_back(notice).cause);
    state::save_notices(tx_, store_, all);
    update_tombstones(causes,
                      Sql("stamp = {}, phase = CASE phase WHEN 3 THEN 2 ELSE phase END, ",
                          Sql::number(state::restate)),
                      Sql("phase > 0"));
  }

  bool is_past(const std::string& event_id) {
    return !state::find_in_history(tx_, store_,
                                   Sql("delete_event_id = {}", sql::Value::text(event_id)), 1)
                .empty();
  }

  // In the backup, the entity may not yet belong to what it was purged with.
  void adopt(const Letter& letter) {
    Event& event = *adopted_.emplace_back(letter).event;
    event.deletion = state::derived_id(event.deletion, event.entity_type, event.entity_id);
    event.root_event_id.clear();
    words_.push_back(&adopted_.back());
  }

  void take_words() {
    std::vector<const Event*> events;
    for (const Letter* letter : words_) events.push_back(&*letter->event);
    Words words(service_, tx_, log_, events);
    for (const Letter* letter : words_) {
      if (const auto fault = words.add(*letter->event)) set_aside(*letter, *fault);
    }
    heard_.deletions = words.save();
  }

  void take_answers() {
    const state::Names ids = state::save_later_answers(tx_, store_, answers_);
    std::set<std::string> woken(ids.begin(), ids.end());
    for (const state::Notice& notice : state::read_notices(tx_, store_, ids)) {
      woken.erase(notice.event_id);
      woken.insert(notice.cause);
    }
    update_tombstones({woken.begin(), woken.end()}, {},
                      Sql("phase IN (1, 2) AND (review_at IS NULL OR review_at > {})",
                          state::value_of(log_.now())));
  }

  void update_tombstones(const state::Names& event_ids, const Sql& assignments,
                         const Sql& condition) {
    state::in_parts(event_ids, state::list_size, [&](auto part) {
      tx_.execute(Sql("UPDATE {} SET {}review_at = {} WHERE delete_event_id IN {} AND {}",
                      store_.table("tombstone"), assignments, state::value_of(log_.now()),
                      store_.list(part), condition));
    });
  }

  erasure::Service& service_;
  const state::Store& store_;
  sql::Transaction& tx_;
  state::AuditLog& log_;
  state::Outbox outbox_;
  std::vector<const Letter*> words_;
  std::vector<const Letter*> notices_;
  std::deque<Letter> adopted_;
  state::Answers answers_;
  Heard heard_;
};

}  // namespace

Letter open_letter(const erasure::Service& service, state::DeadLetter raw) {
  state::Names wanted;
  for (const graph::Entity& entity : service.entities()) wanted.push_back(entity.name());
  Letter letter{std::move(raw)};
  letter.raw.cause.clear();
  try {
    const std::optional<Event> event = state::decode(letter.raw.payload, wanted);
    if (!event || !concerns(service, *event)) return letter;
    letter.raw.cause = fault_in(service, *event, letter.raw.sender);
    if (letter.raw.cause.empty()) letter.event = event;
  } catch (const state::Malformed& malformed) {
    letter.raw.cause = malformed.what();
  }
  return letter;
}

Heard hear(erasure::Service& service, sql::Transaction& tx, state::AuditLog& log,
           std::span<const Letter> letters) {
  return Hearing(service, tx, log).run(letters);
}

}  // namespace sexton::stream
