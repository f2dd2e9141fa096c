#pragma once

#include <optional>
#include <string>
#include <string_view>

// An entity that has a `tenant` is identified by its tenant and its ID together. In memory, every
// `entity_id` holds both in one text, the qualified ID, so that no comparison, map or hash can
// overlook the tenant. Without a tenant, the qualified ID is the ID itself. Split it before it
// reaches a user, an event or a column that applications read.
namespace sexton {

// The length of every column that stores an ID, in bytes so that any characters fit.
inline constexpr std::size_t longest_entity_id = 700;

struct EntityId {
  std::optional<std::string> tenant;
  std::string id;

  std::string qualified() const;

  // The qualified ID of a row, whose values may be empty or too long. A digest replaces those.
  std::string qualified_to_fit() const;
};

// Returns the qualified ID for what a user or another service has given. An empty tenant is none.
std::string qualify(const std::string& tenant, const std::string& id);

EntityId split_id(std::string_view qualified);

// `7`, or `7 of tenant acme`
std::string describe_id(std::string_view qualified);

}  // namespace sexton
