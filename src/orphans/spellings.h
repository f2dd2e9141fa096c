#pragma once

#include <array>
#include <string>

#include "sql/catalog.h"
#include "sql/rows.h"

// A link between unlike types matches only canonical text. In an erasure that errs toward keeping a
// row, but here it would make a living parent look missing.
namespace sexton::orphans {

// Whether the column's values are text, which keeps whatever spelling it is given.
bool holds_text(const sql::Column& column);

// Whether another spelling of this column's values can be told.
bool has_known_spellings(const sql::Column& column);

using Spellings = std::array<std::string, 11>;

// How else an application may write the same ID. Some may be the same as it, or as each other.
Spellings spellings_of(std::string_view id);

// The one spelling that all those of an ID have in common.
std::string plainest_spelling(std::string_view id);

// Whether this is what applications write in a column that cannot be NULL, for "no parent": an
// empty text, 0, -1, or a UUID of zeros.
bool means_nobody(sql::Cell id);

// Whether a text that was found inside a value may be no ID, or more than an ID, as in
// `user:settings` and `user:7:avatar`. False for a column that holds only the ID.
bool may_be_other_text(const sql::Column& from, const sql::Column& key, sql::Cell id);

using Forms = std::array<sql::Value, std::tuple_size_v<Spellings> + 2>;

// The spellings, and the blobs that an untyped column of SQLite may hold the ID as: its bytes, or
// those that it spells in hexadecimal. A blob is likewise read as text in both ways.
Forms forms_of(sql::Cell id);

// What a spelling is to be looked up as in this column, so that the column's own collation applies.
const sql::Column* spelt_for(const sql::Column* key);

}  // namespace sexton::orphans
