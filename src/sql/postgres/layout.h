#pragma once

#include <memory>

#include "sql/layout.h"
#include "sql/postgres/session.h"

namespace sexton::sql::postgres {

// The session must outlive it.
std::unique_ptr<Layout> make_layout(Session& session);

}  // namespace sexton::sql::postgres
