#include "stream/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace sexton::stream {
namespace {

using sql::Sql;
using state::Event;
using state::Phase;
using state::Source;
using state::Status;
using state::Tombstone;
using state::Word;

bool is_undone(const Tombstone& stone) {
  return stone.status == Status::restoring || stone.status == Status::restored;
}

}  // namespace

Words::Words(erasure::Service& service, sql::Transaction& tx, state::AuditLog& log,
             const std::vector<const Event*>& events)
    : service_(service), tx_(tx), log_(log) {
  const state::Store& store = service.store();
  state::Names ids;
  for (const Event* event : events) ids.push_back(event->deletion);
  for (Tombstone& stone : state::lock_by_events(tx, store, ids)) {
    Entry& entry = entries_[stone.event_id];
    entry.stone = std::move(stone);
  }
  std::erase_if(ids, [&](const std::string& id) { return entries_.contains(id); });
  state::in_parts(ids, state::list_size, [&](auto part) {
    for (const Tombstone& stone :
         state::find_in_history(tx, store, Sql("delete_event_id IN {}", store.list(part)),
                                std::numeric_limits<std::int32_t>::max())) {
      entries_[stone.event_id] = {stone, true};
    }
  });
  look_up(events);
}

// Only for the events that may need a claim.
void Words::look_up(const std::vector<const Event*>& events) {
  std::map<std::string, state::Names> ids;
  for (const Event* event : events) {
    const auto entry = entries_.find(event->deletion);
    if (entry == entries_.end() ||
        (event->word == Word::ordered && is_undone(entry->second.stone))) {
      ids[event->entity_type].push_back(event->entity_id);
    }
  }
  for (auto& [type, some] : ids) {
    std::ranges::sort(some);
    some.erase(std::unique(some.begin(), some.end()), some.end());
    const std::vector<erasure::Subject> subjects =
        erasure::look_up(tx_, nullptr, *service_.model().point_of(type)->entity, some);
    for (std::size_t i = 0; i < some.size(); ++i) subjects_[{type, some[i]}] = subjects[i];
  }
}

std::optional<std::string> Words::add(const Event& event) {
  const auto found = entries_.find(event.deletion);
  if (found == entries_.end()) return advance(create(event), event);
  const Tombstone& stone = found->second.stone;
  const graph::Entity& entity = *service_.model().point_of(event.entity_type)->entity;
  // A producer may reuse an eventId by mistake. The stone has its row's spelling, whatever the
  // collation lets that be, so an owner that goes on with a deletion is taken at its word.
  const bool is_first = event.word == Word::deleted && !event.is_managed;
  if (stone.entity_type != event.entity_type ||
      (is_first && !erasure::is_same_id(entity, stone.entity_id, event.entity_id))) {
    return "its deletion is that of " + stone.name();
  }
  if (stone.is_received() && stone.talk.origin != event.service) {
    return fmt::format("its deletion came from \"{}\"", stone.talk.origin);
  }
  return advance(found->second, event);
}

Words::Entry& Words::create(const Event& event) {
  const erasure::Point& point = *service_.model().point_of(event.entity_type);
  const erasure::Subject& subject = subjects_.at({event.entity_type, event.entity_id});
  const bool is_own = point.entity->is_owned();
  const Instant now = log_.now();
  // A producer that will say no more gets a whole grace period, however late its event is.
  const Instant purge_at =
      event.is_managed ? event.purge_at.value_or(now) : now + point.entity->config->grace;
  Entry& entry = entries_[event.deletion];
  entry.stone = {.id = log_.next_deletion(),
                 .entity_type = event.entity_type,
                 .entity_id = subject.id,
                 .event_id = event.deletion,
                 .request_id = event.deletion,
                 .source = is_own ? Source::request : Source::stream,
                 .intent = event.intent,
                 .key = subject.key,
                 .deleted_at = std::min(event.occurred_at, now),
                 .stage = point.needs_marking ? state::Stage::recorded : state::Stage::marked,
                 .purge_at = purge_at,
                 .changed_at = now,
                 .talk = {.phase = Phase::agreeing,
                          .origin = is_own ? "" : event.service,
                          .root_event_id = event.root_event_id}};
  touch(entry);
  claim(entry.stone, subject);
  const std::string by = is_own ? "again, from the stream" : "by service " + event.service;
  log_.add(state::entry_about("requested", entry.stone, by));
  if (event.word != Word::withdrawn) ++created_;
  return entry;
}

void Words::claim(const Tombstone& stone, const erasure::Subject& subject) {
  claims_.push_back({stone.id, service_.model().point_of(stone.entity_type)->id, subject.row_key,
                     stone.key, true, stone.entity_type, stone.entity_id});
}

std::optional<std::string> Words::advance(Entry& entry, const Event& event) {
  Tombstone& stone = entry.stone;
  state::Talk& talk = stone.talk;
  const Word word = event.word == Word::deleted && !event.is_managed ? Word::none : event.word;
  if (word < talk.heard) return std::nullopt;
  if (word == Word::withdrawn) return withdraw(entry);
  if (word == Word::ordered && talk.heard != word) {
    order(entry, event);
    return std::nullopt;
  }
  if (stone.is_pending() && event.is_irrevocable && !stone.is_irrevocable()) {
    stone.source = stone.is_received() ? Source::imposed : Source::capture;
    touch(entry);
  }
  if (stone.is_pending() && word == Word::proposed && stone.purge_at > log_.now()) {
    stone.purge_at = log_.now();
    touch(entry);
  }
  if (!stone.is_received()) {
    if (talk.told == Word::none) talk.told = Word::deleted;
  } else if (word != Word::none && !is_undone(stone)) {
    // An owner that repeats itself may have missed the answer.
    if (std::exchange(talk.heard, word) == word) talk.reply = state::Reply::none;
    reopen(entry);
  }
  return std::nullopt;
}

std::optional<std::string> Words::withdraw(Entry& entry) {
  Tombstone& stone = entry.stone;
  if (is_undone(stone)) return std::nullopt;
  if (!stone.is_pending()) {
    if (!stone.is_received()) return std::nullopt;
    return fmt::format("{} cannot be restored: its purge has started here", stone.name());
  }
  (stone.is_received() ? stone.talk.heard : stone.talk.told) = Word::withdrawn;
  stone.set_status(Status::restoring, log_.now());
  ++stone.revision;
  log_.add(state::entry_about("restored", stone, "from the stream"));
  touch(entry);
  return std::nullopt;
}

// An order outranks a restore: the owner can have given both only across a restored backup, or for
// an entity that left one deletion's scope and was purged with another of the same root.
void Words::order(Entry& entry, const Event& event) {
  Tombstone& stone = entry.stone;
  const bool has_started = !stone.is_pending() && !is_undone(stone);
  if (has_started && !stone.is_received()) return;
  stone.talk.heard = Word::ordered;
  stone.talk.reply = state::Reply::none;
  reopen(entry);
  if (has_started) return;
  if (is_undone(stone)) {
    // It may have been pending when this batch began, and then it still has its claim.
    const auto subject = subjects_.find({event.entity_type, event.entity_id});
    if (subject != subjects_.end()) claim(stone, subject->second);
    stone.stage = state::Stage::recorded;
    stone.expire_at.reset();
    ++stone.revision;
  }
  stone.set_status(Status::pending, log_.now());
  stone.purge_at = std::min(stone.purge_at, log_.now());
  stone.talk.phase = Phase::cleared;
  // There is nothing to say until its purge has run.
  stone.talk.review_at.reset();
}

void Words::reopen(Entry& entry) {
  if (std::exchange(entry.is_past, false)) revived_.push_back(entry.stone.id);
  if (entry.stone.talk.phase == Phase::finished) entry.stone.talk.phase = Phase::cleared;
  touch(entry);
}

void Words::touch(Entry& entry) {
  entry.stone.ask_for_review(log_.now());
  entry.is_changed = true;
}

std::int64_t Words::save() {
  const state::Store& store = service_.store();
  state::Tombstones changed;
  for (auto& [id, entry] : entries_) {
    if (entry.is_changed) changed.push_back(std::move(entry.stone));
  }
  std::ranges::sort(changed, {}, &Tombstone::id);
  if (!revived_.empty())
    tx_.execute(Sql("DELETE FROM {} WHERE id IN {}", store.table("history"), store.list(revived_)));
  state::save_tombstones(tx_, store, changed);
  state::save_claims(tx_, store, claims_, {});
  return created_;
}

}  // namespace sexton::stream
