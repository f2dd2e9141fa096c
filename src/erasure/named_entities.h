#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/entity_id.h"
#include "graph/graph.h"
#include "store/claims.h"

namespace sexton::erasure {

// An entity that a command, request or event has named, and what the database knows about it.
struct NamedEntity {
  const graph::Entity* entity = nullptr;
  std::string id;       // canonical, and qualified if the entity has a tenant
  std::string key;      // the fingerprint of its value
  std::string row_key;  // as in a claim
  bool exists = false;
  // An erasure has kept its row. That row does not count for `exists` while it is still redacted.
  bool was_redacted = false;
  bool has_duplicates = false;  // several rows have this ID

  // The ID is unique among all tenants and is another tenant's, or it was given without its tenant.
  // It then has no row, no `row_key` and no deletion, and none may be recorded for it.
  bool has_wrong_tenant = false;

  // The deletion of this entity itself, and the deletions that claim it as a dependent.
  std::optional<store::Tombstone> own;
  store::Tombstones causes;
  bool is_requested = false;  // in a request that no run has read

  // Its last deletion, if `own` is not set.
  std::optional<store::Tombstone> past;

  std::string name() const { return entity->name() + ' ' + describe_id(id); }

  // Whether its row, given that its ID is purged, is a new one.
  bool has_new_row() const { return exists && (!was_redacted || entity->key_changes_unseen); }

  // Whether there is a row or any trace of a deletion.
  bool is_known() const;

  // Throws a usage error if it needs a tenant, and was named without one.
  void expect_tenant() const;
};

// Returns the entity of that name. Throws a usage error if there is none.
const graph::Entity& entity_named(const std::vector<graph::Entity>& entities,
                                  const std::string& name);

// Returns why `id` is not a valid ID of the entity, or nothing if it is. It may lack its tenant.
std::optional<std::string> fault_in(const graph::Entity& entity, const std::string& id);

// Whether another service's ID is of a form that no row here can have, as `guest` or `042` where
// keys are numbers.
bool is_foreign_id(const graph::Entity& entity, const std::string& id);

// Whether `id` can be a spelling of the other, under some collation.
bool is_same_id(const graph::Entity& entity, const std::string& canonical_id,
                const std::string& id);

// For which entities the caller needs `is_requested` and `past`.
enum class Traces : bool { of_all, of_missing_rows };

// Returns one result for each ID, in the same order. Throws a usage error for an invalid ID.
// `store` is null where Sexton is not installed. The tenant of a qualified ID is dropped if the
// entity has none, since it is then only a label.
std::vector<NamedEntity> look_up(sql::Transaction& tx, const store::Store* store,
                                 const graph::Entity& entity, const std::vector<std::string>& ids,
                                 Traces traces = Traces::of_all);

// Removes all but the first mention of each entity.
void drop_repeats(std::vector<NamedEntity>& named_entities);

}  // namespace sexton::erasure
