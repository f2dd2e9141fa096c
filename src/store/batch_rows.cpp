#include "store/batch_rows.h"

#include <map>

#include "base/entity_id.h"
#include "protocol/counts_json.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using nlohmann::json;
using sql::Sql;

Names column_names_of(const sql::StateTable& table) {
  Names names;
  for (const sql::StateColumn& column : table.columns) names.push_back(column.name);
  return names;
}

json parsed(const std::string& text) {
  return text.empty() ? json::object() : json::parse(text);
}

std::string text_unless_empty(const json& value) {
  return value.empty() ? "" : protocol::dump(value);
}

json votes_json(const std::map<std::string, protocol::Vote>& votes) {
  json stored = json::object();
  for (const auto& [service, vote] : votes)
    stored[service] = {vote.reply, vote.number, vote.at.time_since_epoch().count(), vote.reason};
  return stored;
}

std::map<std::string, protocol::Vote> votes_from(const json& stored) {
  std::map<std::string, protocol::Vote> votes;
  for (const auto& [service, vote] : stored.get_ref<const json::object_t&>()) {
    votes[service] = {vote.at(0).get<Reply>(), vote.at(1).get<std::int64_t>(),
                      Instant(Duration(vote.at(2).get<std::int64_t>())),
                      vote.at(3).get<std::string>()};
  }
  return votes;
}

}  // namespace

// The functions below read and write the columns in this order.
std::vector<sql::StateTable> batch_tables() {
  using Type = sql::StateColumn::Type;
  const Sql zero("0");
  return {{"sexton_deletion",
           {{"id", Type::integer, required},
            {"batch", Type::integer, required},
            {"entity_type", Type::name, required},
            {"entity_id", Type::id, required},
            {"delete_event_id", Type::name, required},
            {"request_id", Type::name},  // NULL if it is the event's id
            {"root_event_id", Type::name},
            {"operator_id", Type::text},
            {"causation_id", Type::text},
            {"tenant_id", Type::text},
            {"reason", Type::text},
            {"key_value", Type::bytes, required},
            {"deleted_at", Type::time, required},
            {"tenant_scoped", Type::integer}},  // NULL if the tenant is only a label
           {"id"},
           {{{"delete_event_id"}, true},
            {{"entity_type", "entity_id"}},
            {.columns = {"request_id"}, .sparse = true}}},
          {"sexton_batch",
           {{"batch", Type::integer, required},
            {"first_id", Type::integer, required},
            {"last_id", Type::integer, required},
            {"source", Type::name, required},
            {"status", Type::name, required},
            {"stage", Type::integer, required},
            {"revision", Type::integer, required},
            {"purge_at", Type::time, required},
            {"changed_at", Type::time, required},
            {"expire_at", Type::time},
            {"expired", Type::integer, required},
            {"id_reused", Type::integer, required, zero},
            {"note", Type::text},
            {"awaited", Type::text},
            {"phase", Type::integer, required},
            {"review_at", Type::time},
            {"origin", Type::name},
            {"origin_reads_batches", Type::integer, required, zero},
            {"received", Type::integer, required},
            {"published", Type::integer, required},
            {"stamp", Type::integer, required},
            {"reply", Type::integer, required},
            {"reply_number", Type::integer, required},
            {"votes", Type::text},
            {"waiting_for", Type::text},
            {"caveats", Type::text},
            {"counts", Type::text},
            {"reported", Type::text},
            {"services", Type::text}},
           {"batch", "first_id"},
           {{{"status", "stage", "phase", "purge_at"}},
            {{"expired", "expire_at"}},
            {.columns = {"review_at"}, .sparse = true}}}};
}

const Names& identity_columns() {
  static const Names names = column_names_of(batch_tables().front());
  return names;
}

const Names& batch_columns() {
  static const Names names = column_names_of(batch_tables().back());
  return names;
}

void read_identity(Fields fields, Tombstone& tombstone) {
  Intent& intent = tombstone.intent;
  std::optional<std::int64_t> is_scoped;
  fields >> tombstone.id >> tombstone.batch >> tombstone.entity_type >> tombstone.entity_id >>
      tombstone.event_id >> tombstone.request_id >> tombstone.root_event_id >> intent.operator_id >>
      intent.causation_id >> intent.tenant_id >> intent.reason >> tombstone.key >>
      tombstone.deleted_at >> is_scoped;
  if (is_scoped) tombstone.entity_id = EntityId{intent.tenant_id, tombstone.entity_id}.qualified();
  if (tombstone.request_id.empty()) tombstone.request_id = tombstone.event_id;
}

void write_identity(Values& values, const Tombstone& tombstone) {
  const Intent& intent = tombstone.intent;
  const EntityId id = split_id(tombstone.entity_id);
  values << tombstone.id << tombstone.batch << tombstone.entity_type << id.id << tombstone.event_id
         << (tombstone.request_id == tombstone.event_id ? std::string() : tombstone.request_id)
         << tombstone.root_event_id << intent.operator_id << intent.causation_id << intent.tenant_id
         << intent.reason << bytes(tombstone.key) << tombstone.deleted_at
         << (id.tenant ? std::optional<std::int64_t>(1) : std::nullopt);
}

Batch read_batch(Fields fields) {
  Batch batch;
  protocol::DeletionState& state = batch.state;
  ProtocolState& agreement = state.protocol_state;
  const auto text = [&] {
    std::string value;
    fields >> value;
    return value;
  };
  fields >> batch.batch >> batch.first_id >> batch.last_id;
  state.source = protocol::source_named(text());
  state.status = protocol::status_named(text());
  fields >> state.stage >> state.revision >> state.purge_at >> state.changed_at >> state.expire_at;
  state.is_expired = text() == "1";
  state.is_id_reused = text() == "1";
  fields >> state.note;
  if (const json awaited = parsed(text()); awaited.is_array()) state.awaited = awaited.get<Names>();
  fields >> agreement.phase >> agreement.review_at >> agreement.origin;
  agreement.origin_reads_batches = text() == "1";
  fields >> agreement.received >> agreement.published >> agreement.stamp >> agreement.reply >>
      agreement.reply_number;
  agreement.votes = votes_from(parsed(text()));
  agreement.waiting_for = names_in(text());
  agreement.caveats = protocol::caveats_from(parsed(text()), {});
  batch.counts = parsed(text());
  batch.reported = parsed(text());
  batch.services = parsed(text());
  return batch;
}

void write_batch(Values& values, const Batch& batch) {
  const protocol::DeletionState& state = batch.state;
  const ProtocolState& agreement = state.protocol_state;
  const auto flag = [](bool value) { return std::int64_t{value ? 1 : 0}; };
  values << batch.batch << batch.first_id << batch.last_id << name_of(state.source)
         << name_of(state.status) << state.stage << state.revision << state.purge_at
         << state.changed_at << state.expire_at << flag(state.is_expired)
         << flag(state.is_id_reused) << state.note
         << (state.awaited ? json(*state.awaited).dump() : "") << agreement.phase
         << agreement.review_at << agreement.origin << flag(agreement.origin_reads_batches)
         << agreement.received << agreement.published << agreement.stamp << agreement.reply
         << agreement.reply_number << text_unless_empty(votes_json(agreement.votes))
         << lines_of(agreement.waiting_for)
         << text_unless_empty(protocol::caveats_json(agreement.caveats))
         << text_unless_empty(batch.counts) << text_unless_empty(batch.reported)
         << text_unless_empty(batch.services);
}

// `first_id` lets a query for any row of a batch join by equality: `WHERE id = first_id`.
Sql tombstone_view(const Store& store, Era era) {
  return Sql(
      "SELECT d.id, d.entity_type, d.entity_id, d.tenant_id, d.delete_event_id,\n"
      "  coalesce(d.request_id, d.delete_event_id) AS request_id, b.source, d.operator_id,\n"
      "  d.causation_id, d.reason, d.deleted_at, b.status, b.stage, b.purge_at, b.changed_at,\n"
      "  b.expire_at, b.note, b.origin, d.root_event_id, b.phase, b.waiting_for, b.first_id\n"
      "FROM {} AS d JOIN {} AS b ON b.batch = d.batch AND d.id BETWEEN b.first_id AND b.last_id\n"
      "WHERE b.expired = {}",
      store.table("deletion"), store.table("batch"), Sql::number(era == Era::history ? 1 : 0));
}

}  // namespace sexton::store
