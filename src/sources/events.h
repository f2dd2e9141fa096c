#pragma once

#include "sources/reading.h"

// An application's own events, each of which says that an entity was deleted. Both functions throw
// Unreadable.
namespace sexton::sources {

Reading read_json_event(const Rule& rule, const Message& message);

// Pointers lead into the event as the structured mode would write it, whichever mode it is in.
Reading read_cloud_event(const Rule& rule, const Message& message);

}  // namespace sexton::sources
