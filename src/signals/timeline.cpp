#include "signals/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "stream/progress.h"

namespace sexton::signals {
namespace {

using sql::Sql;
using state::Reply;

std::string rows_text(const Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [label, table] : counts) {
    const std::int64_t rows = table.deleted + table.nullified + table.redacted;
    if (rows > 0) parts.push_back(fmt::format("{} {}", label, rows));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Each service's least reply to the deletion and to those that go with it, and when it last gave
// it.
std::map<std::string, Step> read_replies(sql::Transaction& tx, const state::Store& store,
                                         const std::string& event_id) {
  const sql::Value event = sql::Value::text(event_id);
  const Sql columns("SELECT service, reply, changed_at, detail FROM {}", store.table("answer"));
  const sql::Rows rows = tx.query(Sql(
      "SELECT service, reply, max(changed_at), max(detail) FROM ({} WHERE event_id = {} UNION "
      "ALL {} WHERE event_id IN (SELECT event_id FROM {} WHERE cause = {})) AS answers GROUP BY "
      "service, reply ORDER BY reply",
      columns, event, columns, store.table("notice"), event));
  std::map<std::string, Step> steps;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Step step;
    Reply reply{};
    state::Fields(rows, row) >> step.service >> reply >> step.at >> step.detail;
    step.what = stream::name_of(reply);
    if (reply != Reply::refused) step.detail.clear();
    steps.try_emplace(step.service, step);
  }
  return steps;
}

void add_others(erasure::Site& site, const state::Tombstone& stone, std::vector<Step>& steps) {
  std::map<std::string, Step> replies;
  site.read([&](sql::Transaction& tx) { replies = read_replies(tx, site.store, stone.event_id); });
  for (const auto& [name, counts] : state::read_services(stone.talk.services))
    replies[name] = {replies[name].at, name, "purged", rows_text(counts)};
  for (const auto& [name, step] : replies) steps.push_back(step);
  for (const std::string& name : stone.talk.waiting_for) {
    if (replies[name].what != "refused") steps.push_back({{}, name, "waiting"});
  }
}

}  // namespace

std::vector<Step> timeline_of(erasure::Site& site, const erasure::Standing& standing) {
  if (!standing.deletion) return {};
  const state::Tombstone& stone = *standing.deletion;
  const std::string& here = site.config.service;
  std::vector<Step> steps{{stone.deleted_at, stone.is_received() ? stone.talk.origin : here,
                           "requested", stone.intent.reason}};
  if (stone.status != state::Status::pending) {
    steps.push_back({stone.changed_at, here, state::name_of(stone.status),
                     stone.status == state::Status::purged ? rows_text(stone.counts) : stone.note});
  }
  add_others(site, stone, steps);
  std::ranges::stable_sort(steps.begin() + 1, steps.end(), {},
                           [](const Step& step) { return step.at.value_or(Instant::max()); });
  return steps;
}

}  // namespace sexton::signals
