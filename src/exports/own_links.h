#pragma once

#include <map>
#include <set>

#include "graph/graph.h"

namespace sexton::exports {

// The links by which a row is an entity's own. The traversal follows them as it would for a
// deletion that takes exactly those rows.
//
// A row can lead to several entities of one kind: a reply has its author, and also the post's. The
// links from a table are therefore ranked, and a row belongs to those that its best links name.
// docs/reference/export.md has the ranking.
struct OwnLinks {
  // Does no I/O. Without `takes_kept`, a link is not followed if an erasure leaves its rows
  // referring to the entity.
  OwnLinks(const graph::Graph& all, const graph::Entity& entity, const sql::Dialect& dialect,
           bool takes_kept);

  // A link that is followed has the action `remove`, and its `when` leaves out the rows that a
  // better link claims. A `keep` link only says who else uses a shared row.
  graph::Graph graph;

  // The families in which the links can lead to one row more than once, other than by two links to
  // the entity itself.
  std::set<const sql::Table*> revisited;

  // For a `collect` link, by its position: the condition that the shared row has no owner.
  std::map<std::size_t, sql::Sql> unowned;
};

}  // namespace sexton::exports
