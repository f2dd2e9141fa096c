#pragma once

#include "protocol/events.h"
#include "protocol/members.h"

// In memory an event's IDs are qualified (see base/entity_id.h). On the stream, the tenant has
// members of its own.
namespace sexton::protocol {

// Moves the tenant of `entity_id`, if it has one, to `intent` and sets `is_tenant_scoped`.
void separate_tenant(Event& event);

// Undoes that for a command. A reply needs no tenant, since its event id names its deletion.
void attach_tenant(Event& event);

// Writes qualified IDs as a list of IDs and, if any has a tenant, a list of as many tenants.
void put_ids(nlohmann::json& object, const char* ids_name, const char* tenants_name,
             const Names& ids);
Names read_ids(const Members& members, const char* ids_name, const char* tenants_name);

}  // namespace sexton::protocol
