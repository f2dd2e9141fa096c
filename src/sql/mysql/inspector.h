#pragma once

#include <memory>

#include "sql/dialect.h"
#include "sql/inspector.h"
#include "sql/mysql/session.h"

namespace sexton::sql::mysql {

// Both arguments must outlive it.
std::unique_ptr<Inspector> make_inspector(Session& session, const Dialect& dialect);

}  // namespace sexton::sql::mysql
