#pragma once

#include <cstdint>
#include <optional>

#include "cascade/plan/plan_builder.h"
#include "store/claims.h"

namespace sexton::cascade {

// Columns by which rows are claimed.
struct ClaimKey {
  std::int64_t id = 0;  // Claim::target
  graph::Link own;      // from those columns to themselves
  const graph::Entity* entity = nullptr;
  sql::Column row_key;  // expressions for a claim's columns
  sql::Column entity_id;
  sql::Column tenant_id;

  const graph::End& end() const { return own.to; }

  // Makes it the key of an entity, whose claims then have the entity's ID.
  void set_entity(const graph::Entity& named, const sql::Dialect& dialect);
};

// Returns a column of this name that selects the canonical text of `column`.
sql::Column text_column(std::string name, const sql::Column& column, const sql::Dialect& dialect);

ClaimKey make_claim_key(const graph::End& end, const Place& place, const sql::Dialect& dialect);

// A claim key, with the positions at which it is read among one node's columns.
struct ClaimKeyAtNode {
  const ClaimKey* target = nullptr;
  std::size_t node = 0;
  Step step;
  std::size_t row_key_at = 0;
  std::size_t entity_id_at = 0;
  std::optional<std::size_t> tenant_id_at;

  // Returns the claim on one of the node's rows, or nothing if the row has no such key.
  std::optional<store::Claim> claim(const Node& owner, const sql::Rows& rows, std::size_t row,
                                    const store::Tombstone& tombstone) const;
};

// Has the node's rows read with the claim key's columns. `key` must outlive the plan's use.
ClaimKeyAtNode read_claim_key(PlanBuilder& builder, std::size_t index, const ClaimKey& key);

}  // namespace sexton::cascade
