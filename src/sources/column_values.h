#pragma once

#include <string>
#include <string_view>

#include "sources/document.h"
#include "sources/reading.h"

// The values of columns, as Debezium writes them. These functions throw Unreadable.
namespace sexton::sources {

// Returns an ID or a tenant as Sexton spells it. `schema` describes the value, and is null if the
// message has no schema wrapper.
std::string key_in(const Document* value, const Document* schema, KeyColumn::Type type,
                   std::string_view what);

// A mark with a live and a deleted value may also have others, such as one for "suspended".
bool means_deleted(const config::Mark& mark, const Document& value);

// Whether a row that is now marked was live. `before` is null if the earlier value is not known.
bool was_live(const config::Mark& mark, const Document* before);

}  // namespace sexton::sources
