#include "base/entity_id.h"

#include "base/ids.h"

namespace sexton {
namespace {

// ASCII's unit separator. No valid ID or tenant has a control character.
constexpr char tenant_separator = '\x1f';

}  // namespace

// An invalid ID that has the separator gets an empty tenant, so that splitting gives it back whole.
std::string EntityId::qualified() const {
  if (!tenant && id.find(tenant_separator) == std::string::npos) return id;
  return tenant.value_or("") + tenant_separator + id;
}

std::string EntityId::qualified_to_fit() const {
  EntityId fitted = *this;
  if (id.empty() || qualified().size() > longest_entity_id) fitted.id = sha256(id);
  if (fitted.qualified().size() > longest_entity_id) fitted.tenant = sha256(tenant.value_or(""));
  return fitted.qualified();
}

std::string qualify(const std::string& tenant, const std::string& id) {
  return EntityId{tenant.empty() ? std::nullopt : std::optional(tenant), id}.qualified();
}

EntityId split_id(std::string_view qualified) {
  const std::size_t at = qualified.find(tenant_separator);
  if (at == std::string_view::npos) return {.id = std::string(qualified)};
  return {std::string(qualified.substr(0, at)), std::string(qualified.substr(at + 1))};
}

std::string describe_id(std::string_view qualified) {
  const auto [tenant, id] = split_id(qualified);
  return tenant ? id + " of tenant " + *tenant : id;
}

}  // namespace sexton
