#pragma once

#include "sources/reading.h"

namespace sexton::sources {

// Reads one of Debezium's change events, with or without the schema wrapper. Throws Unreadable.
Reading read_change_event(const Rule& rule, const Message& message);

}  // namespace sexton::sources
