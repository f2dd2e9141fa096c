#include "metrics/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "sync/progress.h"

namespace sexton::metrics {
namespace {

using protocol::Reply;

std::string rows_text(const Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [label, table] : counts) {
    if (table.deleted > 0) parts.push_back(fmt::format("{} {}", label, table.deleted));
    if (table.nullified > 0)
      parts.push_back(fmt::format("{} {} nullified", label, table.nullified));
    if (table.redacted > 0) parts.push_back(fmt::format("{} {} redacted", label, table.redacted));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Each service's lowest reply to the deletion and its cascaded entities, and when it last gave it.
std::map<std::string, TimelineEntry> read_replies(sql::Transaction& tx, const store::Store& store,
                                                  const store::Tombstone& tombstone) {
  std::map<std::string, TimelineEntry> entries;
  for (const store::Answer& answer : store::summarize_answers(tx, store, tombstone)) {
    entries.try_emplace(answer.service, TimelineEntry{answer.changed_at, answer.service,
                                                      sync::name_of(answer.reply), answer.refusal});
  }
  // What a service said before the restore is no longer its state.
  for (auto& [service, entry] : entries) {
    if (tombstone.is_undone() && entry.what != sync::name_of(Reply::restored))
      entry = {{}, service, "waiting", "it has not confirmed the restore"};
  }
  return entries;
}

void add_others(erasure::Database& database, const store::Tombstone& tombstone,
                std::vector<TimelineEntry>& entries) {
  std::map<std::string, TimelineEntry> replies;
  database.read(
      [&](sql::Transaction& tx) { replies = read_replies(tx, database.store, tombstone); });
  for (const auto& [name, counts] : tombstone.services)
    replies[name] = {replies[name].at, name, "purged", rows_text(counts)};
  for (const auto& [name, entry] : replies) entries.push_back(entry);
  for (const std::string& name : tombstone.protocol_state.waiting_for) {
    if (replies[name].what != "refused") entries.push_back({{}, name, "waiting"});
  }
}

}  // namespace

std::vector<TimelineEntry> timeline_of(erasure::Database& database,
                                       const erasure::EntityStatus& entity_status) {
  if (!entity_status.deletion) return {};
  const store::Tombstone& tombstone = *entity_status.deletion;
  const std::string& here = database.config.service;
  std::vector<TimelineEntry> entries{
      {tombstone.deleted_at, tombstone.is_received() ? tombstone.protocol_state.origin : here,
       "requested", tombstone.intent.reason}};
  if (tombstone.status != store::Status::pending) {
    entries.push_back(
        {tombstone.changed_at, here, store::name_of(tombstone.status),
         tombstone.status == store::Status::purged ? rows_text(tombstone.counts) : tombstone.note});
  }
  add_others(database, tombstone, entries);
  std::ranges::stable_sort(entries.begin() + 1, entries.end(), {}, [](const TimelineEntry& entry) {
    return entry.at.value_or(Instant::max());
  });
  return entries;
}

}  // namespace sexton::metrics
