#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "cascade/keeper.h"
#include "graph/graph.h"
#include "state/store.h"

namespace sexton::cascade {

// Keeps each held entity, and all that would go with it. A row is asked about by following its
// links upwards, so rows that were added after the hold are shielded too.
class Shield {
 public:
  // `graph` and `entities` point into a catalog that must outlive the shield. No question reads
  // more than `max_rows` rows; past that, it is an Overflow. With `keeps_restorable`, a deletion
  // that can be undone shields its rows as a hold does.
  Shield(const state::Store& store, graph::Graph graph, std::vector<graph::Entity> entities,
         std::int64_t max_rows, bool keeps_restorable = false);

  // On a tombstone.
  static sql::Sql is_restorable();
  ~Shield();
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;

  // One for each table that an entity's deletion can reach.
  std::vector<const Keeper*> keepers() const;

 private:
  class Climb;
  class TableKeeper;

  bool is_reached(sql::Relation relation) const;

  const state::Store& store_;
  graph::Graph graph_;
  std::vector<graph::Entity> entities_;
  std::int64_t max_rows_;
  bool keeps_restorable_;
  std::vector<sql::Relation> reached_;
  std::vector<std::unique_ptr<TableKeeper>> keepers_;
};

}  // namespace sexton::cascade
