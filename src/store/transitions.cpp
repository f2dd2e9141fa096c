#include "store/transitions.h"

#include <algorithm>
#include <utility>

#include "base/entity_id.h"
#include "base/ids.h"
#include "sql/inspector.h"
#include "store/batches.h"

namespace sexton::store {

Transitions::Transitions(sql::Transaction& tx, const Store& store)
    : tx_(tx), store_(store), now_(tx.inspector().now()), outbox_(tx, store, {}, now_) {}

Transitions::Transitions(sql::Transaction& tx, const Store& store, AuditLog& log,
                         EventSender sender)
    : tx_(tx),
      store_(store),
      log_(&log),
      now_(log.now()),
      outbox_(tx, store, std::move(sender), now_) {}

Tombstones Transitions::lock(Ids ids) const {
  return read_tombstones(tx_, store_, std::move(ids), sql::Lock::wait);
}

Tombstone Transitions::create(NewDeletion deletion, const input::Recorded& recorded,
                              std::string detail) {
  ensure(log_ != nullptr, "deletions are numbered under the audit log's lock");
  if (deletion.event_id.empty()) {
    last_event_id_ =
        last_event_id_.empty() ? random_uuid() : protocol::next_event_id(last_event_id_);
    deletion.event_id = last_event_id_;
  }
  Tombstone tombstone;
  tombstone.id = log_->next_deletion();
  tombstone.entity_type = std::move(deletion.entity_type);
  tombstone.entity_id = std::move(deletion.entity_id);
  tombstone.event_id = std::move(deletion.event_id);
  tombstone.request_id = deletion.request_id.empty() ? tombstone.event_id : deletion.request_id;
  tombstone.root_event_id = std::move(deletion.root_event_id);
  tombstone.intent = std::move(deletion.intent);
  if (auto tenant = split_id(tombstone.entity_id).tenant) tombstone.intent.tenant_id = *tenant;
  tombstone.key = std::move(deletion.key);
  tombstone.deleted_at = std::min(deletion.at.value_or(now_), now_);
  apply(tombstone, recorded, {std::move(detail)});
  return tombstone;
}

protocol::Effects Transitions::apply(Tombstone& tombstone, const input::Any& input,
                                     AuditNote note) {
  protocol::DeletionState& state = tombstone;
  protocol::Transition transition = protocol::step(state, input, now_);
  if (transition.state != state) {
    state = std::move(transition.state);
    changed_.insert_or_assign(changed_.end(), tombstone.id, tombstone);
  }
  carry_out(tombstone, transition.effects, std::move(note));
  return std::move(transition.effects);
}

void Transitions::add_counts(Tombstone& tombstone, const Counts& counts) {
  add(tombstone.counts, counts);
  changed_.insert_or_assign(tombstone.id, tombstone);
}

void Transitions::apply_to(Ids ids, const input::Any& input) {
  for (Tombstone& tombstone : lock(std::move(ids))) apply(tombstone, input);
}

void Transitions::carry_out(const Tombstone& tombstone, const protocol::Effects& effects,
                            AuditNote note) {
  if (!effects.audit.empty()) {
    ensure(log_ != nullptr, "a step that is audited has the audit log");
    const Intent& intent = note.intent != nullptr ? *note.intent : tombstone.intent;
    log_->add({std::string(effects.audit), tombstone.entity_type, tombstone.entity_id,
               tombstone.event_id, intent.operator_id, intent.reason, std::move(note.detail)});
  }
  for (const OwnerCommand command : effects.commands)
    outbox_.add(command_event(tombstone, command));
  if (effects.reply != Reply::none) outbox_.add(reply_event(tombstone, effects.reason));
}

void Transitions::save() {
  Tombstones tombstones;
  tombstones.reserve(changed_.size());
  for (auto& [id, tombstone] : changed_) tombstones.push_back(std::move(tombstone));
  changed_.clear();
  save_tombstones(tx_, store_, std::move(tombstones));
  outbox_.save();
  if (log_ != nullptr) log_->save();
}

Claim root_claim(const Tombstone& tombstone, std::int64_t target, std::string row_key) {
  return {.deletion = tombstone.id,
          .target = target,
          .row_key = std::move(row_key),
          .key = tombstone.key,
          .is_root = true,
          .entity_type = tombstone.entity_type,
          .entity_id = tombstone.entity_id};
}

}  // namespace sexton::store
