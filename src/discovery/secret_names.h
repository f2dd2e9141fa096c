#pragma once

#include <string_view>

#include "sql/catalog.h"

namespace sexton::discovery {

// Whether the column's name, in that table, suggests a password's hash, a token or a key.
bool looks_secret(std::string_view table, const sql::Column& column);

}  // namespace sexton::discovery
