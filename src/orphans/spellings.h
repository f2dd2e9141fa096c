#pragma once

#include <array>
#include <string>

#include "sql/catalog.h"

// A link between unlike types matches only canonical text. In an erasure that errs toward keeping a
// row, but here it would make a living parent look missing.
namespace sexton::orphans {

// Whether another spelling of this column's values can be told.
bool has_known_spellings(const sql::Column& column);

using Spellings = std::array<std::string, 7>;

// How else an application may write the same ID. Some may be the same as it, or as each other.
Spellings spellings_of(std::string_view id);

// What a spelling is to be looked up as in this column, so that the column's own collation applies.
const sql::Column* spelt_for(const sql::Column* key);

}  // namespace sexton::orphans
