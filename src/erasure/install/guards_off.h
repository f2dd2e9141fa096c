#pragma once

#include <string>
#include <vector>

#include "erasure/database.h"

namespace sexton::erasure {

// What an operator must know while the guards are off.
inline constexpr const char* guards_off_alert =
    "the guards are off, so no late write is refused and no DELETE or mark is captured: run "
    "`sexton guards on`";

// Drops the guards on the application's tables, and lifts the live views. It needs no config that
// fits the schema, and finishes its work when it is run again. Returns warnings. An `Installer`
// turns the guards on again.
std::vector<std::string> turn_guards_off(Database& database, const store::Intent& intent);

}  // namespace sexton::erasure
