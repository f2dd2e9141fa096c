#pragma once

#include <string>
#include <vector>

#include "discovery/guesser.h"

namespace sexton::discovery {

// The links that an entity's tree still lacks. Each is assumed to be accepted, so the tree takes in
// the tables behind it, and one round of edits is enough.
struct EntityTree {
  // Does no I/O. `links` are the graph's, and `guessed` the references that it does not have.
  EntityTree(const config::Config& config, const std::vector<graph::Link>& links,
             const sql::Table& root, const std::vector<Guess>& guessed = {});

  // The families that lose rows.
  TableSet tables;

  // Foreign keys that refuse a deletion, and that no link of the config overrides or confirms.
  std::vector<Guess> keys;

  // Under multi-table inheritance, the links that delete a parent table's row with its child's.
  std::vector<Guess> parents;

  // Those of `guessed` that lead into the tree.
  std::vector<Guess> guesses;
};

// Whether a link or key is the pointer from a child table to its parent, as Django names it.
bool is_parent_pointer(const graph::End& from);

// Returns the lines to paste into `links:` for the tree's foreign keys. Empty if there are none.
std::string undecided_keys_text(const EntityTree& tree);

}  // namespace sexton::discovery
