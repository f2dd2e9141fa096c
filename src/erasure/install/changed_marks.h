#pragma once

#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/model.h"

namespace sexton::erasure {

// A mark that deletions have set in another way than the config now describes.
struct ChangedMark {
  const ClaimPoint* point = nullptr;
  Mark installed;
};

// Returns the value in sexton_object for a claim point.
std::string describe_point(const ClaimPoint& point);

// Whether the claims that were made at a point with the description `installed` mean the same now.
bool keeps_claims(const ClaimPoint& point, const std::string& installed);

// Returns the change, if the point differs from its installed description only in its mark.
std::optional<ChangedMark> find_changed_mark(const Database& database, const ClaimPoint& point,
                                             const std::string& installed);

// Takes back exactly what the installed mark wrote. A row that the new mark would hide goes
// straight to its new value, and the next marking sees to the others. No batch may be running.
void convert_marks(sql::Transaction& tx, const store::Store& store, const ChangedMark& change);

}  // namespace sexton::erasure
