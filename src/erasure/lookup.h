#pragma once

#include <string>
#include <vector>

#include "erasure/database.h"
#include "graph/graph.h"

// Finds entities by another column than their key, such as an e-mail address. The values are
// personal data, so no message repeats one.
namespace sexton::erasure {

struct Lookup {
  struct Value {
    std::string text;
    std::string place;  // `line 3`; empty if there is only this value
  };

  config::Name column;
  std::vector<Value> values;
  std::string tenant;       // empty if none is given
  bool missing_ok = false;  // a value that no row has is passed over with a warning
};

struct LookupResult {
  std::vector<std::string> ids;        // without their tenant
  std::vector<std::string> not_found;  // the places of the values that were passed over
  std::vector<std::string> warnings;
};

// Throws a refusal unless each value is that of exactly one entity, and a usage error for a column
// that is unknown or secret.
LookupResult find_by(Database& database, const graph::Entity& entity, const Lookup& lookup);

// Returns the text with `[COLUMN]` in place of each value, so that a reason can be stored.
std::string without_values(std::string text, const Lookup& lookup);

}  // namespace sexton::erasure
