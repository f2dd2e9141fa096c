#pragma once

#include <memory>
#include <string>

#include "mysql/session.h"
#include "sql/dialect.h"
#include "sql/inspector.h"

namespace sexton::sql::mysql {

// `session` and `dialect` must outlive the inspector. For `address`, see sql::Location.
std::unique_ptr<Inspector> make_inspector(Session& session, const Dialect& dialect,
                                          std::string address);

}  // namespace sexton::sql::mysql
