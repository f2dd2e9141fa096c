#include "store/tombstones.h"

#include <algorithm>

#include "protocol/counts_json.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using nlohmann::json;
using sql::Sql;

const Names statuses{"pending", "blocked", "confirmed", "purged", "restoring", "restored"};
const Names sources{"command", "request", "capture", "retention", "expiry", "stream", "imposed"};

const Names changing{"status", "stage",   "revision", "purge_at",     "changed_at",  "expire_at",
                     "note",   "awaited", "counts",   "phase",        "review_at",   "heard",
                     "told",   "stamp",   "reply",    "reply_number", "waiting_for", "services"};

const Names tombstone_columns = [] {
  Names all{"id",        "entity_type", "entity_id",    "delete_event_id", "request_id",
            "source",    "operator_id", "causation_id", "tenant_id",       "reason",
            "key_value", "deleted_at",  "origin",       "root_event_id"};
  all.insert(all.end(), changing.begin(), changing.end());
  return all;
}();

// A captured DELETE takes over a deletion that was asked for, since that can then not be restored.
const Names updated = [] {
  Names all = changing;
  all.emplace_back("source");
  return all;
}();

template <typename Enum>
Enum named(const Names& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  ensure(found != names.end(), "a tombstone has a known status and source");
  return Enum(found - names.begin());
}

Tombstone read_tombstone(const sql::Rows& rows, std::size_t row) {
  Tombstone tombstone;
  Intent& intent = tombstone.intent;
  std::string source;
  std::string status;
  ProtocolState& protocol_state = tombstone.protocol_state;
  std::string awaited;
  std::string counts;
  std::string waiting_for;
  Fields(rows, row) >> tombstone.id >> tombstone.entity_type >> tombstone.entity_id >>
      tombstone.event_id >> tombstone.request_id >> source >> intent.operator_id >>
      intent.causation_id >> intent.tenant_id >> intent.reason >> tombstone.key >>
      tombstone.deleted_at >> protocol_state.origin >> protocol_state.root_event_id >> status >>
      tombstone.stage >> tombstone.revision >> tombstone.purge_at >> tombstone.changed_at >>
      tombstone.expire_at >> tombstone.note >> awaited >> counts >> protocol_state.phase >>
      protocol_state.review_at >> protocol_state.received >> protocol_state.published >>
      protocol_state.stamp >> protocol_state.reply >> protocol_state.reply_number >> waiting_for >>
      protocol_state.services;
  protocol_state.waiting_for = names_in(waiting_for);
  tombstone.source = named<Source>(sources, source);
  tombstone.status = named<Status>(statuses, status);
  if (!awaited.empty()) tombstone.awaited = json::parse(awaited).get<sql::OpenWriters>();
  if (counts.size() > 2) tombstone.counts = protocol::counts_from(json::parse(counts));
  return tombstone;
}

Values values_of(const Tombstones& tombstones) {
  Values values(tombstone_columns.size());
  for (const Tombstone& tombstone : tombstones) {
    const Intent& intent = tombstone.intent;
    const ProtocolState& protocol_state = tombstone.protocol_state;
    values << tombstone.id << tombstone.entity_type << tombstone.entity_id << tombstone.event_id
           << tombstone.request_id << name_of(tombstone.source) << intent.operator_id
           << intent.causation_id << intent.tenant_id << intent.reason << bytes(tombstone.key)
           << tombstone.deleted_at << protocol_state.origin << protocol_state.root_event_id
           << name_of(tombstone.status) << tombstone.stage << tombstone.revision
           << tombstone.purge_at << tombstone.changed_at << tombstone.expire_at << tombstone.note
           << (tombstone.awaited ? json(*tombstone.awaited).dump() : "")
           << counts_text(tombstone.counts) << protocol_state.phase << protocol_state.review_at
           << protocol_state.received << protocol_state.published << protocol_state.stamp
           << protocol_state.reply << protocol_state.reply_number
           << lines_of(protocol_state.waiting_for) << protocol_state.services;
  }
  return values;
}

void select(sql::Transaction& tx, const Sql& table, const Sql& condition, const Sql& ending,
            Tombstones& found) {
  const sql::Rows rows = tx.query(Sql("SELECT {} FROM {} WHERE {} ORDER BY id{}",
                                      sql::name_list(tombstone_columns), table, condition, ending));
  for (std::size_t row = 0; row < rows.size(); ++row) found.push_back(read_tombstone(rows, row));
}

}  // namespace

void Tombstone::ask_for_review(Instant now) {
  if (protocol_state.phase != Phase::local) protocol_state.review_at = now;
}

void Tombstone::set_status(Status to, Instant now, std::string why) {
  if (to != status) ask_for_review(now);
  if (to != status || why != note) changed_at = now;
  status = to;
  note = std::move(why);
}

std::string name_of(Status status) {
  return statuses[std::size_t(status)];
}

std::string name_of(Source source) {
  return sources[std::size_t(source)];
}

Ids ids_of(const Tombstones& tombstones) {
  Ids ids;
  for (const Tombstone& tombstone : tombstones) ids.push_back(tombstone.id);
  return ids;
}

std::string counts_text(const Counts& counts) {
  return counts.empty() ? "{}" : protocol::dump(protocol::counts_json(counts));
}

std::string services_text(const ServiceCounts& services) {
  return services.empty() ? "" : protocol::dump(protocol::services_json(services));
}

ServiceCounts read_services(const std::string& text) {
  return text.empty() ? ServiceCounts() : protocol::services_from(json::parse(text));
}

Tombstones find_tombstones(sql::Transaction& tx, const Store& store, const Sql& condition,
                           std::int64_t limit) {
  Tombstones found;
  select(tx, store.table("tombstone"), condition, Sql(" LIMIT {}", Sql::number(limit)), found);
  return found;
}

Tombstones find_in_history(sql::Transaction& tx, const Store& store, const Sql& condition,
                           std::int64_t limit) {
  Tombstones found;
  select(tx, store.table("history"), condition, Sql(" LIMIT {}", Sql::number(limit)), found);
  return found;
}

Tombstones read_tombstones(sql::Transaction& tx, const Store& store, Ids ids, sql::Lock lock) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  Tombstones found;
  in_parts(ids, list_size, [&](auto part) {
    select(tx, store.table("tombstone"), Sql("id IN {}", store.list(part)),
           lock == sql::Lock::none ? Sql() : store.for_update("tombstone"), found);
  });
  return found;
}

Tombstones lock_by_events(sql::Transaction& tx, const Store& store, const Names& event_ids) {
  Tombstones found;
  in_parts(event_ids, list_size, [&](auto part) {
    select(tx, store.table("tombstone"), Sql("delete_event_id IN {}", store.list(part)),
           store.for_update("tombstone"), found);
  });
  return found;
}

void save_tombstones(sql::Transaction& tx, const Store& store, const Tombstones& tombstones) {
  store.insert(tx, "tombstone", tombstone_columns, values_of(tombstones),
               store.state_dialect().on_conflict({"id"}, updated));
}

void move_to_history(sql::Transaction& tx, const Store& store, const Tombstones& tombstones) {
  store.insert(tx, "history", tombstone_columns, values_of(tombstones));
  tx.execute(Sql("DELETE FROM {} WHERE id IN {}", store.table("tombstone"),
                 store.list(ids_of(tombstones))));
}

}  // namespace sexton::store
