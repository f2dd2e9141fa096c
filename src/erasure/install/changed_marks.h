#pragma once

#include <optional>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/model.h"

namespace sexton::erasure {

// A mark that deletions have set in another way than the config now describes.
struct ChangedMark {
  const ClaimPoint* point = nullptr;
  std::optional<Mark> installed;  // nothing if its column or its values have gone
  bool is_migrated = false;       // a migration may have rewritten the marks
};

// Returns the value in sexton_object for a claim point.
std::string describe_point(const ClaimPoint& point);

// Whether the claims that were made at a point with the description `installed` mean the same now.
bool keeps_claims(const ClaimPoint& point, const std::string& installed);

// Returns the server's error if the column cannot take the mark's values, as when an enum has lost
// one of them.
std::optional<std::string> find_unfit_value(Database& database, const ClaimPoint& point,
                                            const Mark& mark);

// Returns the change, if the point differs from its installed description only in its mark.
// `may_be_renamed` says whether the new mark's column can be the old one.
std::optional<ChangedMark> find_changed_mark(Database& database, const ClaimPoint& point,
                                             const std::string& installed, bool may_be_renamed);

// Takes back exactly what the installed mark wrote. A row that the new mark would hide goes
// straight to its new value, and the next marking sees to the others. A mark that the
// application or a migration has set stays set, for a restore to clear. No batch may be running.
void convert_marks(sql::Transaction& tx, const store::Store& store, const Model& model,
                   const ChangedMark& change);

}  // namespace sexton::erasure
