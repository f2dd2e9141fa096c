#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/events.h"

// The events that carry legal holds between services. Each placing of a hold has its own id, which
// every entity that it reaches shares. A release is final for that id, so the events may arrive in
// any order and any number of times.
namespace sexton::protocol {

struct HoldEvent {
  enum class Kind : std::uint8_t {
    held,
    released,
    confirmed,  // a subscriber has the hold on the entity
    passed_on,  // a subscriber says which of its own subscribers have the hold
    requested,  // a subscriber may have missed holds on a type of entity
    resent,     // an owner has answered that request
  };

  Kind kind = Kind::held;
  std::string id;
  Instant occurred_at;
  std::string service;
  std::string installation;

  std::string hold_id;  // for `resent`, the id of the request
  std::string entity_type;
  std::string entity_id;  // qualified; see base/entity_id.h

  std::string root;       // the entity that the hold was placed on, if that is another
  bool is_local = false;  // a subscriber's own hold, which binds no other service
  std::string operator_id;
  std::string reason;
  Instant placed_at;

  Names confirmed_by;
  Names waiting_for;
  std::int64_t number = 0;  // a later `passed_on` has a higher one

  std::string type_name() const;
};

std::string encode(const HoldEvent& event);

// A quick test, without parsing, that most events of other types fail.
bool may_be_hold_event(std::string_view payload);

// Returns nothing for any other type of event. Throws Malformed.
std::optional<HoldEvent> decode_hold_event(std::string_view payload);

}  // namespace sexton::protocol
