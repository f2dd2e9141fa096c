#pragma once

#include <map>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/model.h"

namespace sexton::erasure {

// An installed claim point whose table or key a migration has renamed. It is an entity's or has a
// mark, so its claims cannot be made again by marking.
struct RenamedPoint {
  std::int64_t id = 0;
  std::string name;  // such as `posts(id)`
  const ClaimPoint* successor = nullptr;
};

// Takes out of the `installed` objects the points that deletions can do without, since `install`
// has them marked again. Replaces each point that has a new name, and returns those. Only reads
// from the database.
std::vector<RenamedPoint> take_former_points(Database& database, const Model& model,
                                             std::map<std::string, std::string>& installed);

}  // namespace sexton::erasure
