#include "store/entity_columns.h"

#include "base/entity_id.h"

namespace sexton::store {

void write_entity_id(Values& values, const std::string& qualified) {
  const EntityId id = split_id(qualified);
  values << id.id << (id.tenant ? sql::Cell{sql::Storage::text, *id.tenant} : sql::Cell());
}

std::string read_entity_id(Fields& fields) {
  EntityId id;
  fields >> id.id >> id.tenant;
  return id.qualified();
}

sql::Sql may_have_ids(const Store& store, const std::string& entity_type, const Names& qualified) {
  Names ids;
  std::set<std::string> tenants;
  for (const std::string& each : qualified) {
    EntityId id = split_id(each);
    ids.push_back(std::move(id.id));
    tenants.insert(id.tenant.value_or(""));
  }
  const bool all_have_one = !tenants.empty() && !tenants.contains("");
  return sql::all_of(
      {sql::Sql("entity_type = {} AND entity_id IN {}", sql::Value::text(entity_type),
                store.list(ids)),
       all_have_one ? sql::Sql("tenant_id IN {}", store.list(Names(tenants.begin(), tenants.end())))
                    : sql::Sql()});
}

Names ids_matching(const std::set<std::string>& asked, const std::string& stored) {
  Names matching;
  for (const std::string& id : std::set{stored, split_id(stored).id}) {
    if (asked.contains(id)) matching.push_back(id);
  }
  return matching;
}

}  // namespace sexton::store
