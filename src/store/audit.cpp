#include "store/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include "base/ids.h"
#include "protocol/counts_json.h"
#include "protocol/events.h"
#include "sql/inspector.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

constexpr std::int64_t audit_rows_at_once = 200;

const Names audit_columns{"id",          "created_at",      "action",      "entity_type",
                          "entity_id",   "delete_event_id", "operator_id", "reason",
                          "config_hash", "detail",          "hash",        "entities"};

// The fields that may differ among the entries of one row.
constexpr std::array<std::pair<const char*, std::string AuditEntry::*>, 5> listed_fields{
    {{"entity_id", &AuditEntry::entity_id},
     {"delete_event_id", &AuditEntry::event_id},
     {"operator_id", &AuditEntry::operator_id},
     {"reason", &AuditEntry::reason},
     {"detail", &AuditEntry::detail}}};

// Keeps a row well below the size of a statement.
constexpr std::size_t most_listed_bytes = 200'000;

// One row of sexton_audit. For a batch, `entities` is a JSON object with a list for each field that
// differs from the row's own. Event ids that are not listed are consecutive.
struct AuditRow {
  AuditEntry entry;
  std::string entities;

  std::string hash_after(const std::string& previous) const {
    std::string text;
    for (const std::string& field :
         {previous, std::to_string(entry.id), format_sql_time(entry.at), entry.action,
          entry.entity_type, entry.entity_id, entry.event_id, entry.operator_id, entry.reason,
          entry.config_hash, entry.detail}) {
      text += fmt::format("{}:{}", field.size(), field);
    }
    return sha256(text + entities);
  }

  // A damaged list yields the row alone, which the check of its hash then reports.
  std::vector<AuditEntry> entries() const {
    const nlohmann::json lists = nlohmann::json::parse(entities, nullptr, false);
    if (!lists.contains("entity_id")) return {entry};
    std::vector<AuditEntry> all(lists["entity_id"].size(), entry);
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i].id -= std::int64_t(all.size() - 1 - i);
      if (i > 0) all[i].event_id = protocol::next_event_id(all[i - 1].event_id);
      for (const auto& [name, field] : listed_fields) {
        const auto list = lists.find(name);
        if (list != lists.end() && list->is_array() && i < list->size() && (*list)[i].is_string())
          all[i].*field = (*list)[i].get<std::string>();
      }
    }
    return all;
  }
};

AuditRow row_of(std::span<const AuditEntry> entries) {
  AuditRow row{entries.front()};
  if (entries.size() == 1) return row;
  nlohmann::json lists;
  for (const auto& [name, field] : listed_fields) {
    const auto follows = [own = field](const AuditEntry& a, const AuditEntry& b) {
      return b.*own == (own == &AuditEntry::event_id ? protocol::next_event_id(a.*own) : a.*own);
    };
    if (field != &AuditEntry::entity_id &&
        std::ranges::adjacent_find(entries, std::not_fn(follows)) == entries.end())
      continue;
    for (const AuditEntry& each : entries) lists[name].push_back(each.*field);
    (row.entry.*field).clear();
  }
  row.entities = protocol::dump(lists);
  return row;
}

// How many of the first entries go in one row.
std::size_t batch_length(std::span<const AuditEntry> entries) {
  const AuditEntry& first = entries.front();
  std::size_t length = 0;
  for (std::size_t bytes = 0; length < std::min(entries.size(), protocol::largest_batch);
       ++length) {
    const AuditEntry& each = entries[length];
    for (const auto& [name, field] : listed_fields) bytes += (each.*field).size();
    if (each.event_id.empty() || each.action != first.action ||
        each.entity_type != first.entity_type || bytes > most_listed_bytes)
      break;
  }
  return std::max<std::size_t>(length, 1);
}

std::vector<AuditRow> read_audit_rows(sql::Transaction& tx, const Store& store,
                                      const Sql& condition, const PageRange& range) {
  const sql::Rows rows = tx.query(Sql("SELECT {} FROM {} {}", sql::name_list(audit_columns),
                                      store.table("audit"), range.select(condition)));
  std::vector<AuditRow> found(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    AuditEntry& entry = found[row].entry;
    Fields(rows, row) >> entry.id >> entry.at >> entry.action >> entry.entity_type >>
        entry.entity_id >> entry.event_id >> entry.operator_id >> entry.reason >>
        entry.config_hash >> entry.detail >> entry.hash >> found[row].entities;
  }
  return found;
}

// A row of a batch lists its entities as JSON, in which some characters are escaped.
Sql may_match(const ListFilter& filter) {
  std::vector<Sql> terms{equals_if_given("action", filter.kind),
                         equals_if_given("entity_type", filter.entity_type)};
  for (const std::string& text : {filter.entity_id, filter.tenant_id, filter.search}) {
    if (text.empty()) continue;
    const std::string quoted = protocol::dump(text);
    terms.push_back(
        sql::any_of({any_contains({"entity_id", "operator_id", "reason", "detail"}, text),
                     any_contains({"entities"}, quoted.substr(1, quoted.size() - 2))}));
  }
  return sql::all_of(terms);
}

bool matches(const AuditEntry& entry, const ListFilter& filter) {
  const EntityId id = split_id(entry.entity_id);
  if (!filter.entity_id.empty() && id.id != filter.entity_id) return false;
  if (!filter.tenant_id.empty() && id.tenant != filter.tenant_id) return false;
  const std::string search = absl::AsciiStrToLower(filter.search);
  return std::ranges::any_of(std::array{&id.id, &entry.operator_id, &entry.reason, &entry.detail},
                             [&](const std::string* text) {
                               return absl::StrContains(absl::AsciiStrToLower(*text), search);
                             });
}

}  // namespace

AuditLog::AuditLog(sql::Transaction& tx, const Store& store, std::string config_hash)
    : tx_(tx), store_(store), config_hash_(std::move(config_hash)) {
  const sql::Rows row =
      tx.query(Sql("SELECT last_deletion, last_audit, audit_hash FROM {} WHERE id = 1{}",
                   store.table("counter"), store.for_update("counter")));
  ensure(row.size() == 1, "sexton_counter has its row");
  Fields(row, 0) >> last_deletion_ >> last_id_ >> last_hash_;
  now_ = tx.inspector().now();
}

void AuditLog::add(AuditEntry entry) {
  unsaved_.push_back(std::move(entry));
}

std::int64_t AuditLog::count_in_hour(std::int64_t more) {
  const Sql counter = store_.table("counter");
  std::optional<Instant> began;
  std::int64_t count = 0;
  Fields(tx_.query(Sql("SELECT hour_began, in_hour FROM {}", counter)), 0) >> began >> count;
  if (!began || *began + std::chrono::hours(1) <= now_) {
    began = now_;
    count = 0;
  }
  tx_.execute(Sql("UPDATE {} SET hour_began = {}, in_hour = {} WHERE id = 1", counter,
                  value_of(*began), Sql::number(count + more)));
  return count + more;
}

void AuditLog::end_hour() {
  tx_.execute(Sql("UPDATE {} SET hour_began = NULL WHERE id = 1", store_.table("counter")));
}

void AuditLog::save() {
  if (unsaved_.empty()) return;
  Values values(audit_columns.size());
  for (std::span<const AuditEntry> rest(unsaved_); !rest.empty();) {
    const std::size_t length = batch_length(rest);
    AuditRow row = row_of(rest.first(length));
    rest = rest.subspan(length);
    AuditEntry& entry = row.entry;
    entry.id = last_id_ += std::int64_t(length);
    entry.at = now_;
    entry.config_hash = config_hash_;
    last_hash_ = row.hash_after(last_hash_);
    values << entry.id << entry.at << entry.action << entry.entity_type << entry.entity_id
           << entry.event_id << entry.operator_id << entry.reason << entry.config_hash
           << entry.detail << last_hash_ << row.entities;
  }
  unsaved_.clear();
  store_.insert(tx_, "audit", audit_columns, values);
  tx_.execute(Sql("UPDATE {} SET last_deletion = {}, last_audit = {}, audit_hash = {} WHERE id = 1",
                  store_.table("counter"), Sql::number(last_deletion_), Sql::number(last_id_),
                  sql::Value::text(last_hash_)));
}

// A row has the number of its last entry, so the entries below `before` may be in a later row.
std::vector<AuditEntry> find_audit(sql::Transaction& tx, const Store& store,
                                   const ListFilter& filter, const PageRange& range) {
  PageRange rows_wanted{.after = range.after, .limit = std::min(range.limit, audit_rows_at_once)};
  if (range.before) rows_wanted.before = *range.before + std::int64_t(protocol::largest_batch);
  const auto is_wanted = [&](const AuditEntry& entry) {
    return entry.id > range.after.value_or(0) && (!range.before || entry.id < *range.before) &&
           matches(entry, filter);
  };
  std::vector<AuditEntry> found;
  while (std::ssize(found) < range.limit) {
    const std::vector<AuditRow> rows = read_audit_rows(tx, store, may_match(filter), rows_wanted);
    if (rows.empty()) break;
    (range.after ? rows_wanted.after : rows_wanted.before) = rows.back().entry.id;
    for (auto row = rows.begin(); row != rows.end() && std::ssize(found) < range.limit; ++row) {
      std::vector<AuditEntry> entries = row->entries();
      if (!range.after) std::ranges::reverse(entries);
      std::ranges::copy_if(entries, std::back_inserter(found), is_wanted);
    }
  }
  found.resize(std::min(found.size(), std::size_t(range.limit)));
  if (!range.after) std::ranges::reverse(found);
  return found;
}

std::pair<std::int64_t, std::string> audit_head(sql::Transaction& tx, const Store& store) {
  const sql::Rows row =
      tx.query(Sql("SELECT last_audit, audit_hash FROM {}", store.table("counter")));
  ensure(row.size() == 1, "sexton_counter has its row");
  return {row.at(0, 0).integer(), std::string(row.at(0, 1).bytes)};
}

// The log may grow meanwhile, so the head is read before the entries, and again after them.
Verdict verify_audit(sql::Connection& db, const Store& store) {
  Verdict verdict;
  const auto fail = [&](std::string_view what) {
    verdict.fault = fmt::format("entry {} {}", verdict.entries + 1, what);
    return verdict;
  };
  while (true) {
    sql::Transaction tx(db, {.read_only = true});
    const auto [last, last_hash] = audit_head(tx, store);
    const std::vector<AuditRow> page =
        read_audit_rows(tx, store, {}, {.after = verdict.entries, .limit = audit_rows_at_once});
    if (page.empty()) return last > verdict.entries ? fail("is missing") : verdict;
    const std::int64_t newest = audit_head(tx, store).first;
    for (const AuditRow& row : page) {
      const AuditEntry& entry = row.entry;
      if (entry.id != verdict.entries + std::ssize(row.entries())) return fail("is missing");
      if (entry.id > newest) return fail("was not written by Sexton");
      const bool is_head_of_another = entry.id == last && entry.hash != last_hash;
      if (entry.hash != row.hash_after(verdict.last_hash) || is_head_of_another) {
        return fail("has been changed");
      }
      verdict.entries = entry.id;
      verdict.last_hash = entry.hash;
    }
  }
}

}  // namespace sexton::store
