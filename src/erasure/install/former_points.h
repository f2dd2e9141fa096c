#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/model.h"

namespace sexton::erasure {

// An installed claim point whose table or key a migration has renamed.
struct RenamedPoint {
  std::int64_t id = 0;
  std::string name;  // such as `posts(id)`
  const ClaimPoint* successor = nullptr;
};

// Returns rows for sexton_object that record the tables, and each point's columns. By them the next
// install can tell a name that has changed from one that was there all along.
std::map<std::string, std::string> describe_columns(const sql::Catalog& catalog,
                                                    const Model& model);

// Returns the entities whose key has another name or type than was installed, so that a hold may
// have lost its row.
std::set<std::string> rekeyed_entities(const Model& model,
                                       const std::map<std::string, std::string>& installed);

// Whether the column of the point's mark can be the one that was installed at the point `id`,
// perhaps under a new name.
bool may_have_same_mark(const ClaimPoint& point,
                        const std::map<std::string, std::string>& installed, std::int64_t id);

// Takes out of the `installed` points each mark whose column a migration has dropped with no other
// in its place, and returns the IDs of those points.
std::vector<std::int64_t> take_dropped_marks(const Database& database, const Model& model,
                                             std::map<std::string, std::string>& installed);

// Takes out of the `installed` objects the points that deletions can do without, since `install`
// has them marked again. Replaces each point that has a new name, and returns those. Only reads
// from the database.
std::vector<RenamedPoint> take_former_points(Database& database, const Model& model,
                                             std::map<std::string, std::string>& installed);

}  // namespace sexton::erasure
