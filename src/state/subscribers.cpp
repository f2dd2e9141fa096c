#include "state/subscribers.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace sexton::state {

using sql::Sql;

Subscribers read_subscribers(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows =
      tx.query(Sql("SELECT name, entity_types, announced_at FROM {}", store.table("service")));
  Subscribers subscribers;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string name;
    std::string types;
    Instant announced_at;
    Fields(rows, row) >> name >> types >> announced_at;
    subscribers[name] = {absl::StrSplit(types, '\n', absl::SkipEmpty()), announced_at};
  }
  return subscribers;
}

void save_subscriber(sql::Transaction& tx, const Store& store, const std::string& name,
                     const Subscriber& subscriber, bool matters) {
  Values row(3);
  row << name << lines_of(subscriber.entity_types) << subscriber.announced_at;
  store.insert(tx, "service", {"name", "entity_types", "announced_at"}, row,
               store.warden().on_conflict({"name"}, {"entity_types", "announced_at"}));
  if (matters) tx.execute(Sql("UPDATE {} SET changes = changes + 1", store.table("stream")));
}

std::string lines_of(const Names& names) {
  return absl::StrJoin(names, "\n");
}

}  // namespace sexton::state
