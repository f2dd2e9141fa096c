#pragma once

#include <string>
#include <vector>

#include "discovery/labels.h"

namespace sexton::discovery {

// A reference that no link or foreign key declares.
struct Guess {
  graph::End from;
  graph::End to;
  std::string when;  // for one label of a polymorphic pair
  graph::Action action = graph::Action::remove;
  bool is_likely = false;  // or only possible
  std::string evidence;
  bool has_exact_name = false;  // if so, orphans among the sampled values do not refute the guess
  bool has_values = false;      // some sampled values were found in the referred table
};

// Returns why the guess cannot become a link, or nothing if it can.
std::optional<std::string> obstacle_to(const Guess& guess);

// Whether a draft must leave the guess to a person. An audit log may have to be kept, and a name
// alone does not show that a row of a menu or of the settings belongs to anyone.
bool needs_review(const Guess& guess);

// A column that is named like a reference, but whose referred table was not found.
struct UnresolvedColumn {
  graph::End from;
  const sql::Column* label = nullptr;  // of a polymorphic pair
  std::vector<Label> unknown_labels;
};

struct Guesses {
  std::vector<Guess> links;
  std::vector<UnresolvedColumn> unresolved;
};

// Guesses links for the columns that have none. The same rows always give the same guesses. With
// `wanted`, it does not sample columns whose names point to none of those tables.
Guesses guess(const Schema& schema, const NameIndex& name_index, Sampler& sampler,
              const TableSet* wanted = nullptr);

}  // namespace sexton::discovery
