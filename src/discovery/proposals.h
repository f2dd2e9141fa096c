#pragma once

#include <string>
#include <vector>

#include "discovery/guesser.h"

namespace sexton::discovery {

// A table that looks like an entity.
struct EntityProposal {
  std::string name;
  graph::End key;
  const sql::Column* tenant = nullptr;  // one of the key's columns
  std::string evidence;
};

// A table that looks as if it needs a retention policy.
struct PolicyProposal {
  std::string name;
  graph::End time;
  std::string unit;  // empty unless the column holds numbers
  std::string evidence;
};

// A column that looks like a soft delete.
struct MarkProposal {
  graph::End end;
  std::string values;  // its `live`, `deleted` and `unit` as YAML; empty if it needs none
};

// What `sexton init` proposes for a config, besides its links.
struct Proposals {
  std::vector<EntityProposal> entities;
  std::vector<MarkProposal> marks;
  std::vector<PolicyProposal> policies;
};

Proposals propose(const Schema& schema, const std::vector<Guess>& guesses, Sampler& sampler);

// Proposes `table` as the only entity, and marks for the tables of its tree. Throws a usage error
// if it cannot be an entity.
Proposals propose_entity(const Schema& schema, const sql::Table& table, const TableSet& tree,
                         Sampler& sampler);

}  // namespace sexton::discovery
