#include "store/outbox.h"

#include <utility>

#include "base/entity_id.h"
#include "base/ids.h"
#include "protocol/event_batch.h"
#include "store/subscribers.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Names outbox_columns{"event_id", "aggregate_type", "aggregate_id",    "event_type",
                           "payload",  "status",         "next_retry_time", "created_at"};

}  // namespace

Outbox::Outbox(sql::Transaction& tx, const Store& store, EventSender sender, Instant now)
    : tx_(tx), store_(store), sender_(std::move(sender)), now_(now) {}

void Outbox::add(protocol::Event event) {
  ensure(!sender_.installation.empty(), "an event has a sender");
  if (event.occurred_at == Instant()) event.occurred_at = now_;
  event.service = sender_.service;
  event.installation = sender_.installation;
  unsaved_.push_back(std::move(event));
}

void Outbox::add_hold_event(protocol::HoldEvent event) {
  if (event.id.empty()) event.id = random_uuid();
  event.occurred_at = now_;
  event.service = sender_.service;
  event.installation = sender_.installation;
  unsaved_hold_events_.push_back(std::move(event));
}

// A row is keyed by the digest of its payload, so one that is still unsent is not queued twice.
void Outbox::save() {
  std::optional<Subscribers> subscribers;
  for (protocol::Event& event : unsaved_) {
    if (event.command == OwnerCommand::none || event.recipients) continue;
    if (!subscribers) subscribers = read_subscribers(tx_, store_);
    event.recipients = recipients_of(*subscribers, event.entity_type);
  }
  Values values(outbox_columns.size());
  for (const auto& [event, payload] : protocol::pack(std::exchange(unsaved_, {}))) {
    const bool is_own = event.is_announcement();
    const std::string& subject =
        event.query == protocol::ExistenceQuery::none ? event.entity_id : event.id;
    values << sha256(payload) << (is_own ? std::string("service") : event.entity_type)
           << (is_own ? event.service : subject) << event.type_name() << payload
           << std::string("pending") << now_ << now_;
  }
  for (const protocol::HoldEvent& event : std::exchange(unsaved_hold_events_, {})) {
    const bool names_entity = !event.entity_id.empty();
    values << event.id << (names_entity ? event.entity_type : std::string("hold"))
           << (names_entity ? split_id(event.entity_id).id : event.id) << event.type_name()
           << protocol::encode(event) << std::string("pending") << now_ << now_;
  }
  store_.insert(tx_, "outbox", outbox_columns, values,
                store_.state_dialect().on_conflict({"event_id"}, {"next_retry_time"}));
}

protocol::Event command_event(const Tombstone& tombstone, OwnerCommand command) {
  protocol::Event event{.command = command,
                        .entity_type = tombstone.entity_type,
                        .entity_id = tombstone.entity_id,
                        .deletion = tombstone.event_id,
                        .root_event_id = tombstone.root_event_id,
                        .intent = tombstone.intent,
                        .is_managed = true,
                        .is_irrevocable = tombstone.is_irrevocable()};
  if (command != OwnerCommand::deleted) return event;
  event.id = tombstone.event_id;
  event.occurred_at = tombstone.deleted_at;
  event.purge_at = tombstone.purge_at;
  return event;
}

protocol::Event reply_event(const Tombstone& tombstone, std::string refusal) {
  const ProtocolState& agreement = tombstone.protocol_state;
  protocol::Event event{.reply = agreement.reply,
                        .entity_type = tombstone.entity_type,
                        .entity_id = tombstone.entity_id,
                        .deletion = tombstone.event_id,
                        .root_event_id = tombstone.root_event_id,
                        .is_batched = agreement.origin_reads_batches,
                        .number = agreement.reply_number,
                        .refusal = std::move(refusal)};
  if (event.reply != Reply::purged) return event;
  event.tables = tombstone.counts;
  event.services = tombstone.services;
  event.caveats = agreement.caveats;
  return event;
}

protocol::Event delay_event(const Tombstone& tombstone, std::int64_t number, std::string cause) {
  return {.reply = Reply::delayed,
          .entity_type = tombstone.entity_type,
          .entity_id = tombstone.entity_id,
          .deletion = tombstone.event_id,
          .root_event_id = tombstone.root_event_id,
          .is_batched = tombstone.protocol_state.origin_reads_batches,
          .number = number,
          .refusal = std::move(cause)};
}

std::vector<UnsentEvent> read_unsent_events(sql::Transaction& tx, const Store& store,
                                            std::size_t limit) {
  const sql::Rows rows =
      tx.query(Sql("SELECT id, aggregate_type, aggregate_id, payload, send_count, "
                   "next_retry_time FROM {} WHERE status = 'pending' ORDER BY status, id LIMIT {}",
                   store.table("outbox"), Sql::number(limit)));
  std::vector<UnsentEvent> events(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    UnsentEvent& event = events[row];
    Fields(rows, row) >> event.id >> event.entity_type >> event.entity_id >> event.payload >>
        event.send_count >> event.next_retry_time;
  }
  return events;
}

std::optional<OutboxHead> read_outbox_head(sql::Transaction& tx, const Store& store) {
  const sql::Rows row =
      tx.query(Sql("SELECT created_at, send_count, last_error FROM {} WHERE status = 'pending' "
                   "ORDER BY status, id LIMIT 1",
                   store.table("outbox")));
  if (row.empty()) return std::nullopt;
  OutboxHead head;
  Fields(row, 0) >> head.created_at >> head.send_count >> head.last_error;
  return head;
}

std::int64_t count_unsent_events(sql::Transaction& tx, const Store& store) {
  return tx.query(Sql("SELECT count(*) FROM {} WHERE status = 'pending'", store.table("outbox")))
      .at(0, 0)
      .integer();
}

void record_sent(sql::Transaction& tx, const Store& store, const Ids& ids) {
  tx.execute(Sql("DELETE FROM {} WHERE id IN {}", store.table("outbox"), store.list(ids)));
}

void record_send_failure(sql::Transaction& tx, const Store& store, const Ids& ids,
                         const std::string& error, Instant next_retry_time) {
  tx.execute(Sql(
      "UPDATE {} SET send_count = send_count + 1, next_retry_time = {}, last_error = {} WHERE id "
      "IN {}",
      store.table("outbox"), value_of(next_retry_time), sql::Value::text(error), store.list(ids)));
}

}  // namespace sexton::store
