#pragma once

#include <string>

#include "erasure/database.h"

namespace sexton::erasure {

// Makes the guards and views of the installed config again after the schema has changed, and
// records that in the audit log. Returns false, and changes nothing, for any other kind of drift
// or while the guards are off. Throws if the role lacks a right, or a table stays locked.
bool mend(Database& database, const std::string& operator_id);

}  // namespace sexton::erasure
