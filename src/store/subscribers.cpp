#include "store/subscribers.h"

#include <algorithm>
#include <set>

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

bool Subscriber::refers_to(const std::string& entity_type) const {
  return std::ranges::count(entity_types, entity_type) > 0;
}

Subscribers read_subscribers(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(
      Sql("SELECT name, entity_types, announced_at, installation FROM {}", store.table("service")));
  Subscribers subscribers;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string name;
    std::string types;
    Subscriber subscriber;
    Fields(rows, row) >> name >> types >> subscriber.announced_at >> subscriber.installation;
    subscriber.entity_types = names_in(types);
    subscribers[name] = subscriber;
  }
  return subscribers;
}

void save_subscriber(sql::Transaction& tx, const Store& store, const std::string& name,
                     const Subscriber& subscriber, bool matters) {
  Values row(4);
  row << name << lines_of(subscriber.entity_types) << subscriber.announced_at
      << subscriber.installation;
  store.insert(tx, "service", {"name", "entity_types", "announced_at", "installation"}, row,
               store.state_dialect().on_conflict({"name"},
                                                 {"entity_types", "announced_at", "installation"}));
  if (matters) tx.execute(Sql("UPDATE {} SET changes = changes + 1", store.table("stream")));
}

Names audience_of(const Subscribers& subscribers, const std::string& entity_type,
                  const Names& requirements) {
  std::set<std::string> names(requirements.begin(), requirements.end());
  for (const auto& [name, subscriber] : subscribers) {
    if (subscriber.refers_to(entity_type)) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::string recipient_name(const std::string& name, const Subscriber& subscriber) {
  return subscriber.installation.empty() ? name : subscriber.installation;
}

Names recipients_of(const Subscribers& subscribers, const std::string& entity_type) {
  Names recipients;
  for (const auto& [name, subscriber] : subscribers) {
    if (subscriber.refers_to(entity_type)) recipients.push_back(recipient_name(name, subscriber));
  }
  return recipients;
}

}  // namespace sexton::store
