#pragma once

#include <string>

#include "erasure/database.h"

namespace sexton::erasure {

// Records in the audit log that someone asked for `what`, and was refused.
void audit_refusal(Database& database, const store::Intent& intent, const std::string& what);

}  // namespace sexton::erasure
