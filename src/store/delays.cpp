#include "store/delays.h"

#include <fmt/format.h>

#include <utility>

#include "sql/inspector.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

sql::StateTable delay_table() {
  using Type = sql::StateColumn::Type;
  return {"sexton_delay",
          {{"event_id", Type::name, required},
           {"service", Type::name, required},
           {"report_number", Type::integer, required},
           {"cause", Type::text},
           {"changed_at", Type::time, required}},
          {"event_id", "service"},
          {{{"changed_at"}}}};
}

bool has_delays(sql::Transaction& tx, const Store& store) {
  return !tx.query(Sql("SELECT 1 FROM {} LIMIT 1", store.table("delay"))).empty();
}

Delays read_delays(sql::Transaction& tx, const Store& store, const Names& event_ids) {
  Delays delays;
  in_parts(event_ids, list_size, [&](auto part) {
    const sql::Rows rows =
        tx.query(Sql("SELECT event_id, service, report_number, cause FROM {} WHERE event_id IN {}",
                     store.table("delay"), store.list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Delay& each = delays.emplace_back();
      Fields(rows, row) >> each.event_id >> each.service >> each.number >> each.cause;
    }
  });
  return delays;
}

Names save_later_delays(sql::Transaction& tx, const Store& store, const Delays& delays) {
  if (delays.empty()) return {};
  std::map<std::pair<std::string, std::string>, const Delay*> latest;
  Names ids;
  for (const Delay& each : delays) {
    const Delay*& kept = latest[{each.event_id, each.service}];
    if (kept == nullptr) ids.push_back(each.event_id);
    if (kept == nullptr || each.number > kept->number) kept = &each;
  }
  for (const Delay& stored : read_delays(tx, store, ids)) {
    const auto found = latest.find({stored.event_id, stored.service});
    if (found != latest.end() && found->second->number <= stored.number) latest.erase(found);
  }
  ids.clear();
  const Instant now = tx.inspector().now();
  const Names columns{"event_id", "service", "report_number", "cause", "changed_at"};
  Values values(columns.size());
  for (const auto& [key, each] : latest) {
    values << each->event_id << each->service << each->number << each->cause << now;
    ids.push_back(each->event_id);
  }
  store.insert(tx, "delay", columns, values,
               store.state_dialect().on_conflict({"event_id", "service"},
                                                 {columns.begin() + 2, columns.end()}));
  return ids;
}

void delete_delays(sql::Transaction& tx, const Store& store, const std::string& service,
                   const Names& event_ids) {
  in_parts(event_ids, list_size, [&](auto part) {
    tx.execute(Sql("DELETE FROM {} WHERE event_id IN {} AND service = {}", store.table("delay"),
                   store.list(part), sql::Value::text(service)));
  });
}

std::map<std::string, DelayCauses> find_delay_causes(sql::Transaction& tx, const Store& store,
                                                     const Names& event_ids) {
  std::map<std::string, DelayCauses> causes;
  if (event_ids.empty() || !has_delays(tx, store)) return causes;
  for (const Delay& each : read_delays(tx, store, event_ids)) {
    if (!each.cause.empty()) causes[each.event_id][each.service] = each.cause;
  }
  in_parts(event_ids, list_size, [&](auto part) {
    const sql::Rows rows = tx.query(
        Sql("SELECT n.cause, d.service, min(d.cause) FROM {} AS n JOIN {} AS d ON d.event_id ="
            " n.event_id WHERE n.cause IN {} AND d.cause IS NOT NULL GROUP BY n.cause, d.service",
            store.table("notice"), store.table("delay"), store.list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Delay each;
      Fields(rows, row) >> each.event_id >> each.service >> each.cause;
      causes[each.event_id].emplace(each.service, each.cause);
    }
  });
  return causes;
}

std::string describe_awaited(const Names& services, const DelayCauses& causes) {
  Names parts;
  for (const std::string& name : services) {
    const auto cause = causes.find(name);
    parts.push_back(cause == causes.end() ? name : fmt::format("{} ({})", name, cause->second));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace sexton::store
