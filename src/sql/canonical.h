#pragma once

#include <string_view>

#include "sql/dialect.h"

namespace sexton::sql {

// Whether the engine's own equality applies to the two columns. If not, their values match only by
// canonical text.
bool compares_natively(const KeyColumn& key);

// Whether this is how an integer of any size is printed: no plus, no space, no leading zero.
bool is_canonical_integer(std::string_view text);

// Whether this is how a UUID is printed: lower case, with its four hyphens.
bool is_canonical_uuid(std::string_view text);

// A regular expression for exactly the texts that parse_iso_time reads, so none for a day that does
// not exist. It holds no backslash, quote or capturing group, and reads the same in PostgreSQL,
// PCRE and ICU. The caller anchors it, since in the last two `$` also matches before a line break.
std::string_view iso_time_pattern();

}  // namespace sexton::sql
