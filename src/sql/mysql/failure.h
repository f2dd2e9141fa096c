#pragma once

#include <string>
#include <string_view>

#include "sql/connection.h"

namespace sexton::sql::mysql {

// From the server's or the client library's error number, SQLSTATE and text.
Failure failure(unsigned code, std::string_view state, const std::string& message);

}  // namespace sexton::sql::mysql
