#pragma once

#include <set>
#include <string>
#include <utility>

#include "cascade/walk/tree_walk.h"
#include "erasure/run.h"

// A link may refer to a value that several rows have, such as a name that a newcomer has taken. A
// deletion must not claim such a value, nor mark what refers to it. See
// graph::Graph::shared_values.
namespace sexton::erasure {

// The values that rows of a walked tree share with rows outside it.
class SharedValues {
 public:
  SharedValues(Run& run, cascade::TreeWalk& tree_walk);

  bool empty() const { return names_.empty(); }
  bool contains(const store::Claim& claim) const {
    return names_.contains({claim.target, claim.row_key});
  }

  // Returns the model's plan, changed to follow no link from these values.
  cascade::Plan narrowed_plan() const;

 private:
  const Model& model_;
  const sql::Dialect& dialect_;
  store::Claims claims_;
  std::set<std::pair<std::int64_t, std::string>> names_;
};

// Given the claims of deleted rows, removes those whose value another row still has.
void drop_shared_values(sql::Transaction& tx, const Model& model, store::Claims& claims);

}  // namespace sexton::erasure
