#include "store/install_steps.h"

#include <algorithm>

#include "store/table_name.h"
#include "store/tombstones.h"

namespace sexton::store {

using sql::Sql;

std::vector<Sql> begin_object(const Store& store, const std::string& name) {
  Values values(2);
  values << name << std::string("begun");
  return store.insertions("object", {"name", "digest"}, values,
                          store.state_dialect().on_conflict({"name"}, {}));
}

std::vector<Sql> finish_install(const Store& store, const Objects& objects,
                                const std::string& generation, const std::string& graph) {
  Values values(2);
  for (const auto& [name, digest] : objects) values << name << digest;
  std::vector<Sql> statements{Sql("DELETE FROM {}", store.table("object"))};
  std::ranges::copy(store.insertions("object", {"name", "digest"}, values),
                    std::back_inserter(statements));
  // Pending deletions are marked again. This is plain SQL, since it may go into a script.
  statements.push_back(Sql("UPDATE {} SET stage = {} WHERE status IN ('pending', 'blocked')",
                           store.table("batch"), value_of(Stage::recorded)));
  statements.push_back(Sql("UPDATE {} SET changes = changes + 1", store.table("stream")));
  statements.push_back(Sql("UPDATE {} SET generation = {}, graph = {}", store.table("control"),
                           sql::Value::text(generation), sql::Value::text(graph)));
  return statements;
}

void begin_uninstall(sql::Transaction& tx, const Store& store) {
  tx.execute(Sql("UPDATE {} SET generation = NULL", store.table("control")));
}

bool has_unsent_entity_events(sql::Transaction& tx, const Store& store) {
  const Sql query(
      "SELECT 1 FROM {} WHERE status = 'pending' AND aggregate_type <> 'service' LIMIT 1",
      store.table("outbox"));
  return !tx.query(query).empty();
}

bool has_queued_deliveries(sql::Transaction& tx, const Store& store) {
  return !tx.query(Sql("SELECT 1 FROM {} LIMIT 1", store.table("delivery"))).empty();
}

}  // namespace sexton::store
