#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// A service's name belongs to one database. That database puts its claim to the name on every event
// that it sends, so any one event shows who has the name, in whatever order events are read.
namespace sexton::protocol {

// The most that `with_claim` adds to an event.
inline constexpr std::size_t claim_bytes = 512;

struct NameClaim {
  std::string id;  // empty until the claim is published

  // Zero while the database is finding out whether it is the first, and for an agent that makes no
  // claims. Then one, and higher with each adoption.
  std::int64_t epoch = 0;
  Instant since;

  // Which database has the name. `address` and `server` are digests of its sql::Location, and
  // `revision` rises when either changes.
  std::string installation;
  std::string address;
  std::string server;
  std::int64_t revision = 0;

  // Whether this claim takes the name from one that was read earlier. The highest epoch has the
  // name, and within an epoch the oldest claim. At epoch zero, the first on the stream has it.
  bool outranks(const NameClaim& known) const;

  bool operator==(const NameClaim&) const = default;
};

// Who sent an event.
struct Sender {
  std::string service;
  NameClaim claim;
  Instant occurred_at;
  bool only_claims = false;  // the event is a ServiceNameClaimed, which says nothing else

  // Whether the event comes from a database that did not have the name when it occurred. `holder`
  // is the highest claim that is known, including the event's own.
  bool is_disregarded(const NameClaim& holder) const;
};

// Returns nothing for an event that no Sexton has sent, or that is malformed.
std::optional<Sender> sender_of(std::string_view payload);

// Returns an encoded event with the claim added to it.
std::string with_claim(std::string payload, const NameClaim& claim);

// Returns an encoded ServiceNameClaimed.
std::string claim_event(const std::string& service, const NameClaim& claim, Instant now);

}  // namespace sexton::protocol
