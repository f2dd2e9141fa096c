#pragma once

#include <memory>

#include "postgres/session.h"
#include "sql/rewriter.h"

namespace sexton::sql::postgres {

// `session` must outlive the result.
std::unique_ptr<Rewriter> make_rewriter(Session& session);

}  // namespace sexton::sql::postgres
