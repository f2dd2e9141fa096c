#pragma once

#include <optional>
#include <string_view>

#include "http/message.h"

namespace sexton::http {

// A file of the console, or the OpenAPI file, by its path in a URL.
std::optional<Response> find_file(std::string_view path);

}  // namespace sexton::http
