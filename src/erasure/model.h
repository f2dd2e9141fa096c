#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cascade/plan/claim_keys.h"
#include "cascade/plan/plan_builder.h"
#include "cascade/walk/root_keys.h"
#include "erasure/duplicate_ids.h"
#include "erasure/mark.h"
#include "graph/stale.h"
#include "store/claims.h"
#include "targets/binding.h"

namespace sexton::erasure {

// Columns by which a deletion claims rows: an entity's key, the key of a table with a mark or a
// target, or columns that a link refers to. Each claim names its point in `Claim::target`.
struct ClaimPoint : cascade::ClaimKey {
  std::optional<Mark> mark;
  std::vector<const targets::Binding*> targets;
  bool is_referred = false;  // by a link that is guarded
  bool is_kept = false;      // by a `keep` link, whose rows a receipt counts

  // If set, a purge may keep a row with this key, and give it these values.
  const graph::Link* redaction = nullptr;

  // These are for an entity's key. Its deletion may reach other entities that this service owns,
  // and it may have rows to claim or mark besides its own claim.
  bool takes_entities = false;
  bool needs_marking = true;

  bool is_guarded() const { return entity != nullptr || is_referred; }

  // Whether rows are claimed here when a deletion is marked, and not only when it is purged.
  bool is_claimed() const { return is_guarded() || mark || !targets.empty(); }
};

// A claim point, as it is read with the rows of one node of the plan.
struct ClaimPointAtNode : cascade::ClaimKeyAtNode {
  const ClaimPoint* point = nullptr;

  // Copies of `step` for which a redacted row, or any row, counts as absent.
  cascade::Step to_unredacted;
  cascade::Step to_none;
};

// The rows from which a walk starts. It takes a key that has none of them for a deleted row's.
enum class StartRows { all, unredacted, none };

// The positions, among one node's columns, of the columns that a target reads.
struct TargetColumns {
  const targets::Binding* binding = nullptr;
  std::size_t node = 0;
  std::vector<std::size_t> columns;
};

// The plan for erasing any entity, with the points at which its rows are claimed. Does no I/O, and
// points into the arguments of its constructor.
class Model {
 public:
  Model(const config::Config& config, const sql::Catalog& catalog, const graph::Graph& graph,
        const std::vector<graph::Entity>& entities,
        const std::vector<const cascade::KeepRule*>& keep_rules, const sql::Dialect& dialect,
        const graph::StaleParts& stale = {});
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // Both return null for a point that the config no longer has.
  const ClaimPoint* point(std::int64_t id) const;
  const ClaimPoint* point_of(const std::string& entity_type) const;

  // Returns where a walk from this point starts. The caller adds the keys.
  cascade::RootKeys root_keys_at(const ClaimPoint& point, StartRows rows = StartRows::all) const;

  // Returns the roots of these deletions. A root's owner is its deletion's index in `tombstones`.
  std::vector<cascade::RootKeys> root_keys_of(const store::Tombstones& tombstones) const;

  // Returns the deletion's tenant, if it has one that the entity's key and links do not enforce.
  std::optional<std::string> tenant_to_check(const store::Tombstone& tombstone) const;

  // Returns a zero count for every table that erasure can change.
  Counts no_counts() const;

  std::deque<DuplicateIds> duplicate_ids;
  cascade::PlanBuilder plan_builder;  // whoever deletes adds the archive to it, and finishes it
  const cascade::Plan& plan = plan_builder.draft();
  std::deque<ClaimPoint> points;
  std::deque<ClaimPointAtNode> points_at_nodes;
  std::deque<targets::Binding> bindings;
  std::vector<TargetColumns> target_columns;
  bool captures_marks = false;  // by `capture: mark`, or from a source

 private:
  ClaimPoint* add_point(const graph::End& end, const Place& place, const sql::Dialect& dialect);
  void place(ClaimPoint& point, const sql::Dialect& dialect);
  void read_tenants(const config::Config& config, const sql::Catalog& catalog,
                    const sql::Dialect& dialect);
  void assess(ClaimPoint& point) const;
  bool reaches(const ClaimPoint& point, bool (*wanted)(const ClaimPoint&)) const;

  std::deque<sql::Column> tenant_texts_;  // for Family::tenant
};

}  // namespace sexton::erasure
