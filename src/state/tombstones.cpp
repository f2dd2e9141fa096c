#include "state/tombstones.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace sexton::state {
namespace {

using nlohmann::json;
using sql::Sql;

const Names statuses{"pending", "blocked", "confirmed", "purged", "restoring", "restored"};
const Names sources{"command", "request", "capture", "retention"};

const Names changing{"status",    "stage", "revision", "purge_at", "changed_at",
                     "expire_at", "note",  "awaited",  "counts"};

const Names columns = [] {
  Names all{"id",         "entity_type", "entity_id",   "delete_event_id",
            "request_id", "source",      "operator_id", "causation_id",
            "tenant_id",  "reason",      "key_value",   "deleted_at"};
  all.insert(all.end(), changing.begin(), changing.end());
  return all;
}();

// A captured DELETE takes over a deletion that was asked for, since that can then not be restored.
const Names updated = [] {
  Names all = changing;
  all.emplace_back("source");
  return all;
}();

constexpr std::array<std::pair<const char*, std::int64_t TableCounts::*>, 5> count_names{
    {{"deleted", &TableCounts::deleted},
     {"nullified", &TableCounts::nullified},
     {"redacted", &TableCounts::redacted},
     {"marked", &TableCounts::marked},
     {"restored", &TableCounts::restored}}};

template <typename Enum>
Enum named(const Names& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  ensure(found != names.end(), "a tombstone has a known status and source");
  return Enum(found - names.begin());
}

Counts read_counts(const std::string& text) {
  Counts counts;
  const json stored = text.empty() ? json::object() : json::parse(text);
  for (const auto& [label, table] : stored.items()) {
    for (const auto& [name, member] : count_names) {
      counts[label].*member = table.value(name, std::int64_t{0});
    }
  }
  return counts;
}

Tombstone read_tombstone(const sql::Rows& rows, std::size_t row) {
  Tombstone stone;
  Intent& intent = stone.intent;
  std::string source;
  std::string status;
  std::int64_t stage = 0;
  std::string awaited;
  std::string counts;
  Fields(rows, row) >> stone.id >> stone.entity_type >> stone.entity_id >> stone.event_id >>
      stone.request_id >> source >> intent.operator_id >> intent.causation_id >> intent.tenant_id >>
      intent.reason >> stone.key >> stone.deleted_at >> status >> stage >> stone.revision >>
      stone.purge_at >> stone.changed_at >> stone.expire_at >> stone.note >> awaited >> counts;
  stone.source = named<Source>(sources, source);
  stone.status = named<Status>(statuses, status);
  stone.stage = Stage(stage);
  if (!awaited.empty()) stone.awaited = json::parse(awaited).get<sql::Stragglers>();
  stone.counts = read_counts(counts);
  return stone;
}

Values values_of(const Tombstones& tombstones) {
  Values values(columns.size());
  for (const Tombstone& stone : tombstones) {
    const Intent& intent = stone.intent;
    values << stone.id << stone.entity_type << stone.entity_id << stone.event_id << stone.request_id
           << name_of(stone.source) << intent.operator_id << intent.causation_id << intent.tenant_id
           << intent.reason << bytes(stone.key) << stone.deleted_at << name_of(stone.status)
           << std::int64_t(stone.stage) << stone.revision << stone.purge_at << stone.changed_at
           << stone.expire_at << stone.note << (stone.awaited ? json(*stone.awaited).dump() : "")
           << counts_text(stone.counts);
  }
  return values;
}

void select(sql::Transaction& tx, const Sql& table, const Sql& condition, const Sql& ending,
            Tombstones& found) {
  const sql::Rows rows = tx.query(Sql("SELECT {} FROM {} WHERE {} ORDER BY id{}",
                                      sql::name_list(columns), table, condition, ending));
  for (std::size_t row = 0; row < rows.size(); ++row) found.push_back(read_tombstone(rows, row));
}

}  // namespace

void Tombstone::set_status(Status to, Instant now, std::string why) {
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
  for (const Tombstone& stone : tombstones) ids.push_back(stone.id);
  return ids;
}

std::string counts_text(const Counts& counts) {
  json stored = json::object();
  for (const auto& [label, table] : counts) {
    for (const auto& [name, member] : count_names) {
      if (table.*member != 0) stored[label][name] = table.*member;
    }
  }
  return stored.dump(-1, ' ', false, json::error_handler_t::replace);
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

void save_tombstones(sql::Transaction& tx, const Store& store, const Tombstones& tombstones) {
  store.insert(tx, "tombstone", columns, values_of(tombstones),
               store.warden().on_conflict({"id"}, updated));
}

void move_to_history(sql::Transaction& tx, const Store& store, const Tombstones& tombstones) {
  store.insert(tx, "history", columns, values_of(tombstones));
  tx.execute(Sql("DELETE FROM {} WHERE id IN {}", store.table("tombstone"),
                 store.list(ids_of(tombstones))));
}

}  // namespace sexton::state
