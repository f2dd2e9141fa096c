#include "sync/tenants.h"

#include <fmt/core.h>

#include "base/entity_id.h"
#include "erasure/named_entities.h"
#include "store/dead_letters.h"
#include "sync/dead_letters.h"

namespace sexton::sync {
namespace {

std::string missing_tenant_cause(const graph::Entity& entity) {
  return fmt::format(
      "each {} is identified by tenant and ID, but here {} has no `tenant`: add it, and run "
      "`sexton install`",
      entity.name(), entity.key.table().is_remote ? "a link to it" : "its entity");
}

}  // namespace

std::string local_id_of(const graph::Entity& entity, const protocol::Event& command) {
  if (entity.tenant == nullptr || split_id(command.entity_id).tenant) return command.entity_id;
  return qualify(command.intent.tenant_id, command.entity_id);
}

std::optional<std::string> tenant_fault(const graph::Entity& entity,
                                        const protocol::Event& command) {
  const std::string id = local_id_of(entity, command);
  const bool has_tenant = split_id(id).tenant.has_value();
  if (entity.tenant == nullptr)
    return has_tenant && !entity.is_owned() ? std::optional(missing_tenant_cause(entity))
                                            : std::nullopt;
  if (!has_tenant && entity.has_tenant_in_key())
    return fmt::format("it has no tenantId, and each {} here has a tenant", entity.name());
  const std::optional<std::string> fault = erasure::fault_in(entity, id);
  return fault ? std::optional("entityId " + *fault) : std::nullopt;
}

std::optional<protocol::Event> tenant_refusal(const protocol::Event& command,
                                              const std::string& why) {
  using protocol::OwnerCommand;
  if (command.command == OwnerCommand::deleted && !command.is_managed) return std::nullopt;
  if (command.command == OwnerCommand::withdrawn || command.command == OwnerCommand::reused)
    return std::nullopt;
  return protocol::Event{.reply = protocol::Reply::refused,
                         .entity_type = command.entity_type,
                         .entity_id = command.entity_id,
                         .deletion = command.deletion,
                         .root_event_id = command.root_event_id,
                         .is_batched = command.is_batched,
                         .number = 0,
                         .refusal = why};
}

void replay_with_tenants(erasure::Run& run) {
  for (const graph::Entity& entity : run.entities()) {
    if (entity.tenant == nullptr || entity.is_owned()) continue;
    store::Ids ids;
    run.database.read([&](sql::Transaction& tx) {
      ids = store::dead_letters_with_cause(tx, run.store(), missing_tenant_cause(entity));
    });
    if (!ids.empty()) replay(run, ids, {.reason = "the config now has the tenant"});
  }
}

}  // namespace sexton::sync
