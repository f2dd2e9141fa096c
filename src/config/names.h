#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "config/config.h"

// Names as SQL writes them, with double quotes on every engine. Both functions return nothing for
// any other text.
namespace sexton::config {

// `[schema.]table[(column, ...)]`
std::optional<TableName> parse_table_name(std::string_view text);

// `column, ...`
std::optional<std::vector<Name>> parse_columns(std::string_view text);

}  // namespace sexton::config
