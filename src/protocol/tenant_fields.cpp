#include "protocol/tenant_fields.h"

#include <utility>

#include "base/entity_id.h"

namespace sexton::protocol {

void separate_tenant(Event& event) {
  EntityId id = split_id(event.entity_id);
  if (!id.tenant) return;
  event.entity_id = std::move(id.id);
  event.intent.tenant_id = std::move(*id.tenant);
  event.is_tenant_scoped = true;
}

void attach_tenant(Event& event) {
  if (std::exchange(event.is_tenant_scoped, false) && event.command != OwnerCommand::none)
    event.entity_id = EntityId{event.intent.tenant_id, event.entity_id}.qualified();
}

void put_ids(nlohmann::json& object, const char* ids_name, const char* tenants_name,
             const Names& ids) {
  Names plain;
  Names tenants;
  bool has_tenants = false;
  for (const std::string& each : ids) {
    EntityId id = split_id(each);
    has_tenants |= id.tenant.has_value();
    plain.push_back(std::move(id.id));
    tenants.push_back(id.tenant.value_or(""));
  }
  object[ids_name] = plain;
  if (has_tenants) object[tenants_name] = tenants;
}

Names read_ids(const Members& members, const char* ids_name, const char* tenants_name) {
  Names ids = members.names(ids_name, longest_id);
  if (members.find(tenants_name) == nullptr) return ids;
  const Names tenants = members.names(tenants_name, longest_id);
  if (tenants.size() != ids.size())
    throw Members::wrong(tenants_name, "does not have a tenant for each ID");
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = qualify(tenants[i], ids[i]);
  return ids;
}

}  // namespace sexton::protocol
