#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/events.h"

// An EventBatch carries one step of up to `largest_batch` deletions. It has the members of its
// first event, and under `each` a list for every member that differs among them.
namespace sexton::protocol {

// A payload, and the first of the events that it carries.
struct PackedEvents {
  Event first;
  std::string payload;
};

// Puts commands, and the replies that may be batched, into as few payloads as it can. A lone event
// stays as it is. Events that have no id are given one.
std::vector<PackedEvents> pack(std::vector<Event> events);

// Whether a payload is one that `single_copies` made. It does not parse the payload.
bool is_single_copy(std::string_view payload);

// Returns the events of one payload that are about the `wanted` entity types. The single copy of a
// batched command has none, since its batch has it. Throws Malformed.
std::vector<Event> unpack(std::string_view payload, const Names& wanted);

// If the payload is a batch of commands, returns a copy of each as a single event, for the
// participants that do not read batches.
std::vector<PackedEvents> single_copies(const std::string& payload, const std::string& entity_type);

}  // namespace sexton::protocol
