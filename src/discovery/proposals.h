#pragma once

#include <string>
#include <vector>

#include "discovery/guesser.h"

namespace sexton::discovery {

struct EntityProposal {
  std::string name;
  graph::End key;
  std::string evidence;
};

struct PolicyProposal {
  std::string name;
  graph::End time;
  std::string unit;  // empty unless the column holds numbers
  std::string evidence;
};

// What a config might say, besides its links.
struct Proposals {
  std::vector<EntityProposal> entities;
  std::vector<graph::End> marks;
  std::vector<PolicyProposal> policies;
};

Proposals propose(const Schema& schema, const std::vector<Guess>& guesses, Sampler& sampler);

}  // namespace sexton::discovery
