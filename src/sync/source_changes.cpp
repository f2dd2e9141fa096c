#include "sync/source_changes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/ids.h"
#include "erasure/hourly_limit.h"
#include "erasure/requests.h"
#include "erasure/soft_deletes.h"
#include "erasure/source_deletions.h"
#include "store/reviews.h"
#include "sync/source_history.h"

namespace sexton::sync {
namespace {

using erasure::MarkState;
using sources::Change;
using sources::Outcome;
using LastState = store::LastChange::State;

constexpr std::size_t entity_digest_length = 32;
constexpr std::size_t longest_origin = 64;

enum class RowState { absent, marked, in_doubt, alive };

RowState row_state(MarkState mark) {
  if (mark == MarkState::no_row) return RowState::absent;
  if (mark == MarkState::in_doubt) return RowState::in_doubt;
  return mark == MarkState::set ? RowState::marked : RowState::alive;
}

// One entity that the messages are about.
struct Subject {
  const graph::Entity* entity = nullptr;
  std::string id;
  store::LastChange last;
  bool is_remembered = false;  // a topic's living entities are not, until their first deletion
  bool is_changed = false;

  erasure::NamedEntity named;
  RowState row = RowState::absent;  // if this service owns it
  bool is_locked = false;

  // What is to be done once all the messages have been seen.
  std::optional<std::size_t> started_by;  // the message's index
  std::string tenant;
  bool was_live = false;  // so that a restore may clear the application's mark
  bool is_restored = false;
  bool is_reused = false;

  // The latest deletion that has taken its rows, or is taking them.
  const store::Tombstone* latest_purge() const {
    const store::Tombstone* latest = nullptr;
    const auto consider = [&](const store::Tombstone& each) {
      if (!each.is_pending() && !each.is_undone() && (latest == nullptr || each.id > latest->id))
        latest = &each;
    };
    if (named.own) consider(*named.own);
    if (named.past) consider(*named.past);
    std::ranges::for_each(named.causes, consider);
    return latest;
  }
};

// Decides what each message means in turn, and then writes the net result for each entity.
class MessageHandler {
 public:
  MessageHandler(erasure::Run& run, sql::Transaction& tx, const SourceRules& rules,
                 std::span<const SourceMessage> messages)
      : run_(run),
        tx_(tx),
        rules_(rules),
        messages_(messages),
        operator_(erasure::source_operator(rules.topic())),
        log_(run.database.audit_log(tx)) {}

  HandledMessages run() {
    find_subjects();
    for (; handled_.count < messages_.size() && can_take(handled_.count); ++handled_.count)
      take(handled_.count);
    for (const auto& [digest, subject] : subjects_) {
      if (subject.started_by) count_as(*subject.started_by, Outcome::deleted);
    }
    for (const Outcome outcome : outcomes_) ++handled_.outcomes[outcome];
    save_transitions();
    save_own_deletions();
    store::LastChanges changed;
    for (const auto& [digest, subject] : subjects_) {
      if (subject.is_remembered && subject.is_changed) changed[digest] = subject.last;
    }
    store::save_last_changes(tx_, run_.store(), changed);
    store::save_dead_letters(tx_, run_.store(), handled_.dead);
    return handled_;
  }

 private:
  void find_subjects() {
    std::set<Subject*> deleted;
    store::Names digests;
    for (const SourceMessage& message : messages_) {
      std::vector<Subject*>& own = subjects_of_.emplace_back(message.readings.size());
      for (std::size_t rule = 0; rule < own.size(); ++rule) {
        const std::optional<Change>& change = message.readings[rule].change;
        if (!change) continue;
        const std::string& type = rules_.list()[rule].source.entity;
        const std::string digest = sha256(rules_.topic() + '\n' + type + '\n' + change->id)
                                       .substr(0, entity_digest_length);
        const auto [entry, is_new] =
            subjects_.try_emplace(digest, Subject{run_.model().point_of(type)->entity, change->id});
        if (is_new) digests.push_back(digest);
        own[rule] = &entry->second;
        if (change->is_deletion()) deleted.insert(own[rule]);
      }
    }
    for (auto& [digest, last] : store::read_last_changes(tx_, run_.store(), digests)) {
      subjects_.at(digest).last = std::move(last);
      subjects_.at(digest).is_remembered = true;
    }
    std::map<const graph::Entity*, std::vector<Subject*>> by_entity;
    for (auto& [digest, subject] : subjects_) {
      if (deleted.contains(&subject) || subject.last.state != LastState::alive)
        by_entity[subject.entity].push_back(&subject);
    }
    for (const auto& [entity, some] : by_entity) look_up(*entity, some);
  }

  void look_up(const graph::Entity& entity, std::vector<Subject*> some) {
    store::Names ids;
    for (const Subject* subject : some) ids.push_back(subject->id);
    std::vector<erasure::NamedEntity> found = erasure::look_up(tx_, &run_.store(), entity, ids);
    for (std::size_t i = 0; i < some.size(); ++i) some[i]->named = std::move(found[i]);
    if (!entity.is_owned()) return;
    std::erase_if(some, [](const Subject* each) { return !each->named.exists; });
    read_rows(entity, some, sql::Lock::none);
    // A message can arrive before its transaction has committed, while the row is still locked.
    std::erase_if(some, [](const Subject* each) { return each->row != RowState::alive; });
    read_rows(entity, some, sql::Lock::skip);
  }

  void read_rows(const graph::Entity& entity, const std::vector<Subject*>& some, sql::Lock lock) {
    sql::Rows keys(entity.key.columns.size());
    for (const Subject* subject : some) keys.add_fingerprinted(subject->named.key, keys.width());
    const std::vector<MarkState> states = erasure::read_mark_states(
        tx_, run_.model(), *run_.model().point_of(entity.name()), keys, lock);
    for (std::size_t i = 0; i < some.size(); ++i) {
      some[i]->row = row_state(states[i]);
      some[i]->is_locked = lock == sql::Lock::skip && states[i] == MarkState::no_row;
    }
  }

  bool can_take(std::size_t index) {
    for (std::size_t rule = 0; rule < subjects_of_[index].size(); ++rule) {
      const std::optional<Change>& change = messages_[index].readings[rule].change;
      const Subject* subject = subjects_of_[index][rule];
      if (!change || !change->is_deletion() || is_replay(subject->last, *change)) continue;
      handled_.is_locked = subject->is_locked;
      if (subject->is_locked || subject->is_restored) return false;
    }
    return true;
  }

  void take(std::size_t index) {
    outcomes_.push_back(Outcome::unmatched);
    for (std::size_t rule = 0; rule < subjects_of_[index].size(); ++rule) {
      const sources::Reading& reading = messages_[index].readings[rule];
      Subject* subject = subjects_of_[index][rule];
      if (!reading.fault.empty()) set_aside(index, reading.fault);
      count_as(index, reading.outcome);
      if (!reading.change) continue;
      if (is_replay(subject->last, *reading.change)) {
        if (reading.change->is_deletion()) count_as(index, Outcome::repeated);
      } else if (reading.change->is_deletion()) {
        const bool is_row = rules_.list()[rule].source.format == config::Source::Format::debezium;
        take_deletion(index, *subject, *reading.change, is_row);
      } else {
        take_sign_of_life(index, *subject, *reading.change);
      }
    }
  }

  void take_sign_of_life(std::size_t index, Subject& subject, const Change& change) {
    const LastState before = subject.last.state;
    remember(subject.last, change);
    subject.is_changed = true;
    if (before == LastState::alive) return;
    // In the owner, a row whose mark was cleared has never been purged.
    subject.last.has_returned |= before == LastState::deleted || !subject.entity->is_owned();
    if (subject.started_by) count_as(*subject.started_by, Outcome::alive);
    subject.started_by.reset();
    const std::optional<store::Tombstone>& own = subject.named.own;
    if (!own) return;
    const bool is_ours = erasure::is_from_source(*own) && own->intent.operator_id == operator_;
    if (own->is_pending() && is_ours) {
      subject.is_restored = true;
      count_as(index, Outcome::restored);
    } else if (own->status == store::Status::purged) {
      subject.is_reused = subject.entity->is_owned() ? subject.named.exists : is_ours;
    }
  }

  // `is_row` says that the message describes the row itself, as a change event does.
  void take_deletion(std::size_t index, Subject& subject, const Change& change, bool is_row) {
    if (const std::string fault = fault_for(subject, is_row); !fault.empty())
      return set_aside(index, fault);
    const Outcome outcome = judge(subject, change, is_row);
    remember(subject.last, change);
    subject.is_remembered = subject.is_changed = true;
    subject.last.has_returned = false;
    if (const store::Tombstone* purge = subject.latest_purge()) subject.last.deletion = purge->id;
    if (outcome != Outcome::deleted) return count_as(index, outcome);
    subject.started_by = index;
    subject.tenant = change.tenant;
    subject.was_live = change.was_live;
  }

  static std::string fault_for(const Subject& subject, bool is_row) {
    const erasure::NamedEntity& named = subject.named;
    if (named.has_duplicates) return "several rows have its ID";
    if (named.has_wrong_tenant) return "its ID belongs to another tenant";
    if (named.own && named.own->status == store::Status::restoring)
      return named.name() + " is being restored; replay this when that has finished";
    if (subject.row == RowState::in_doubt) return "its mark is not a time that has passed";
    if (is_row || subject.row != RowState::alive || named.own || named.past) return {};
    return named.name() +
           " is alive here, and a source only reports deletions: replay this once its row is "
           "deleted, or erase it and discard this";
  }

  Outcome judge(const Subject& subject, const Change& change, bool is_row) const {
    const erasure::NamedEntity& named = subject.named;
    if (change.kind == Change::Kind::found_marked && subject.last.state == LastState::marked)
      return Outcome::unmatched;
    const bool is_hard = is_row && change.kind == Change::Kind::deleted;
    if (subject.row == RowState::alive || (is_hard && subject.row == RowState::marked))
      return Outcome::alive;
    if (subject.started_by || (named.own && named.own->status != store::Status::purged))
      return Outcome::already_deleted;
    if (subject.row == RowState::marked)
      return named.causes.empty() ? Outcome::deleted : Outcome::already_deleted;
    const store::Tombstone* purge = subject.latest_purge();
    if (purge == nullptr || (subject.last.has_returned && subject.last.deletion == purge->id))
      return Outcome::deleted;
    // The topic does not show that the ID was used again, but rows that came after the purge do.
    const bool is_later =
        purge->status == store::Status::purged &&
        (!change.changed_at ||
         *change.changed_at > purge->changed_at.time_since_epoch() / std::chrono::milliseconds(1));
    return is_later && erasure::is_referred_to(tx_, run_.model(), named) ? Outcome::deleted
                                                                         : Outcome::already_deleted;
  }

  void count_as(std::size_t index, Outcome outcome) {
    outcomes_[index] = std::max(outcomes_[index], outcome);
  }

  void set_aside(std::size_t index, const std::string& cause) {
    if (std::exchange(outcomes_[index], Outcome::dead_letter) == Outcome::dead_letter) return;
    handled_.dead.push_back(rules_.dead_letter(messages_[index], cause));
  }

  store::Intent intent_for(const Subject& subject) const {
    return {.operator_id = operator_, .tenant_id = subject.tenant};
  }

  // Saves the restores, the reused IDs and the deletions of other services' entities.
  void save_transitions() {
    store::Transitions transitions = run_.database.transitions(tx_, log_);
    store::Ids restored;
    store::Ids reused;
    store::Claims claims;
    for (auto& [digest, subject] : subjects_) {
      const std::optional<store::Tombstone>& own = subject.named.own;
      if (own && subject.is_restored) restored.push_back(own->id);
      if (own && subject.is_reused) reused.push_back(own->id);
      if (subject.started_by && !subject.entity->is_owned())
        claims.push_back(create_received(transitions, subject));
    }
    // The row's mark is the application's again, which may have set it anew since.
    if (!restored.empty()) store::forget_root_marks(tx_, run_.store(), restored);
    for (store::Tombstone& tombstone : transitions.lock(restored)) {
      if (!tombstone.is_pending()) continue;
      transitions.apply(tombstone, store::input::RestoreStarted());
      ++handled_.restores;
    }
    transitions.apply_to(reused, store::input::IdReused());
    handled_.deletions = std::ssize(claims);
    handled_.is_over_cap =
        erasure::pause_if_over_limit(run_.database, tx_, log_, handled_.deletions);
    transitions.save();
    store::save_claims(tx_, run_.store(), claims, {});
  }

  // A restored backup that reads the message again must find the notices that it has published.
  std::string event_id_for(const Subject& subject) const {
    const std::string id = protocol::derived_id(
        run_.database.control.installation + messages_[subject.started_by.value_or(0)].place,
        subject.entity->name(), subject.id);
    return store::tombstones_of_events(tx_, run_.store(), {id}, store::Era::both).empty() ? id : "";
  }

  // It takes the same course as an EntityDeleted from a service that has no agent.
  store::Claim create_received(store::Transitions& transitions, Subject& subject) const {
    const erasure::NamedEntity& named = subject.named;
    const erasure::ClaimPoint& point = *run_.model().point_of(subject.entity->name());
    const store::Tombstone tombstone =
        transitions.create({.entity_type = subject.entity->name(),
                            .entity_id = named.id,
                            .key = named.key,
                            .intent = intent_for(subject),
                            .event_id = point.takes_entities ? event_id_for(subject) : ""},
                           {.source = store::Source::stream,
                            .purge_at = transitions.now() + subject.entity->config->grace,
                            .needs_marking = point.needs_marking,
                            .origin = rules_.topic().substr(0, longest_origin)},
                           "by source " + rules_.topic());
    subject.last.deletion = tombstone.id;
    return store::root_claim(tombstone, point.id, named.row_key);
  }

  // A deletion that is pending when its row goes can no longer be restored.
  void save_own_deletions() {
    std::optional<erasure::TombstoneWriter> writer;
    store::Claims adopted_marks;
    for (auto& [digest, subject] : subjects_) {
      const erasure::NamedEntity& named = subject.named;
      const bool has_lost_row = subject.last.state == LastState::deleted && subject.is_changed &&
                                !named.exists && named.own && named.own->is_pending() &&
                                !subject.is_restored;
      if (!subject.entity->is_owned() || (!subject.started_by && !has_lost_row)) continue;
      if (!writer) writer.emplace(run_, tx_);
      const store::Source source = named.exists ? store::Source::mark : store::Source::capture;
      subject.last.deletion =
          writer->add(named, {.source = source, .intent = intent_for(subject)}).value_or(0);
      if (named.exists && subject.was_live)
        adopted_marks.push_back(erasure::adopted_mark(named, subject.last.deletion));
    }
    if (!writer) return;
    handled_.deletions += writer->save();
    store::save_claims(tx_, run_.store(), adopted_marks, {"mark"});
    handled_.is_over_cap |= writer->is_over_cap();
  }

  erasure::Run& run_;
  sql::Transaction& tx_;
  const SourceRules& rules_;
  std::span<const SourceMessage> messages_;
  std::string operator_;
  store::AuditLog log_;
  std::map<std::string, Subject> subjects_;         // by the digest under which it is remembered
  std::vector<std::vector<Subject*>> subjects_of_;  // by message and rule; null without a change
  std::vector<Outcome> outcomes_;                   // by message
  HandledMessages handled_;
};

}  // namespace

HandledMessages handle_messages(erasure::Run& run, sql::Transaction& tx, const SourceRules& rules,
                                std::span<const SourceMessage> messages) {
  return MessageHandler(run, tx, rules, messages).run();
}

}  // namespace sexton::sync
