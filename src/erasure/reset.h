#pragma once

#include <string>

#include "erasure/database.h"

namespace sexton::erasure {

// Forgets every deletion and hold, and leaves the application's rows as they are. `name` is that of
// the database or its file. Throws a refusal if the database may be in real use, unless the name
// says that it is for tests or `is_forced`.
void reset_state(Database& database, const std::string& name, bool is_forced,
                 const store::Intent& intent);

}  // namespace sexton::erasure
