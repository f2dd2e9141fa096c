#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cascade/plan.h"
#include "cascade/seeds.h"
#include "erasure/mark.h"
#include "state/claims.h"

namespace sexton::erasure {

// Columns by which rows are claimed: an entity's key, the key of a table with a mark, or columns
// that a link refers to.
struct Point {
  std::int64_t id = 0;  // Claim::target
  graph::Link own;      // from those columns to themselves
  const graph::Entity* entity = nullptr;
  std::optional<Mark> mark;
  bool is_referred = false;  // by a link that is guarded
  bool is_kept = false;      // by a `keep` link, whose rows a receipt counts
  sql::Column row_key;       // expressions for a claim's columns
  sql::Column entity_id;

  const graph::End& end() const { return own.to; }
  bool is_guarded() const { return entity != nullptr || is_referred; }
};

// A point, as it is read with the rows of one node.
struct Placement {
  const Point* point = nullptr;
  std::size_t node = 0;
  cascade::Step step;
  std::size_t row_key_at = 0;
  std::size_t entity_id_at = 0;

  // On one of the node's rows. Nothing if the row has no such key.
  std::optional<state::Claim> claim(const cascade::Node& owner, const sql::Rows& rows,
                                    std::size_t row, const state::Tombstone& stone) const;
};

// All that erasing any entity can touch. Does no I/O, and points into what it was made from.
class Model {
 public:
  Model(const config::Config& config, const sql::Catalog& catalog, const graph::Graph& graph,
        const std::vector<graph::Entity>& entities,
        const std::vector<const cascade::Keeper*>& keepers, const sql::Dialect& dialect);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // Null for one that the config no longer has.
  const Point* point(std::int64_t id) const;
  const Point* point_of(const std::string& entity_type) const;

  // With no keys yet.
  cascade::Seeds seeds_at(const Point& point) const;

  // The trees of these deletions, each owned by its place in the list.
  std::vector<cascade::Seeds> seeds_of(const state::Tombstones& stones) const;

  // Whether deleting this entity can take along others that this service owns.
  bool takes_entities(const Point& point) const;

  // Whether its deletion has anything to claim or to mark, besides its own claim.
  bool needs_marking(const Point& point) const;

  // Every table that can change, with zeros.
  Counts no_counts() const;

  cascade::Plan plan;
  std::deque<Point> points;
  std::deque<Placement> placements;

 private:
  Point* add_point(const graph::End& end, const Place& place, const sql::Dialect& dialect);
  void place(const Point& point);
  bool reaches(const Point& point, bool (*wanted)(const Point&)) const;
};

}  // namespace sexton::erasure
