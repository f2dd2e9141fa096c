#pragma once

#include <optional>
#include <string>

#include "erasure/run.h"
#include "protocol/events.h"

// What a service does with a command whose owner identifies the entity in another way than it does.
namespace sexton::sync {

// Returns the command's qualified ID. If the entity has a tenant here, a `tenantId` that was only a
// label to the sender is that tenant.
std::string local_id_of(const graph::Entity& entity, const protocol::Event& command);

// Returns why the command must be refused: one side has a tenant and the other has none, or the
// tenant is not valid here.
std::optional<std::string> tenant_fault(const graph::Entity& entity,
                                        const protocol::Event& command);

// Returns the answer to such a command, if its owner waits for one. No tombstone is written, since
// its guards would refuse the ID in every tenant. Any reply from a later tombstone overrides this.
std::optional<protocol::Event> tenant_refusal(const protocol::Event& command,
                                              const std::string& why);

// Replays the dead letters that were refused for want of a `tenant` that the config now has.
void replay_with_tenants(erasure::Run& run);

}  // namespace sexton::sync
