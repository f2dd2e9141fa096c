#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/counts.h"

// The values that both events and tombstones carry.
namespace sexton::protocol {

using Names = std::vector<std::string>;

// The most deletions that share one row of state, one event or one entry of the audit log.
inline constexpr std::size_t largest_batch = 1000;

// What an entity's owner tells subscribers about a deletion. A higher command overrides a lower
// one, in whichever order they arrive. The numbers are stored.
enum class OwnerCommand : std::uint8_t {
  none,
  deleted,
  proposed,
  withdrawn,
  ordered,
  reused,  // the entity is purged, and a new one has its ID
};

// What a subscriber answers to a command. The numbers are stored. `delayed` only says why an
// answer is late, and is never a vote.
enum class Reply : std::uint8_t { none, refused, confirmed, final, purged, restored, delayed };

// Whether a service that has given `reply` has done all that `needed` stands for.
constexpr bool satisfies(Reply reply, Reply needed) {
  return reply >= needed && reply <= Reply::purged;
}

// Who asked for a deletion, and why.
struct Intent {
  std::string operator_id;
  std::string causation_id;
  std::string tenant_id;
  std::string reason;

  bool operator==(const Intent&) const = default;
};

// The rows that each service has purged, by the service's name.
using ServiceCounts = std::map<std::string, Counts>;

// A way in which a service's purge falls short of "nothing is left".
struct Caveat {
  enum class Kind : std::uint8_t {
    kept,       // the service keeps some data on purpose
    unchecked,  // it could not verify something
    left,       // data that should have gone may still be there
  };

  std::string service;
  Kind kind = Kind::left;
  std::string text;

  std::strong_ordering operator<=>(const Caveat&) const = default;
};

using Caveats = std::set<Caveat>;

}  // namespace sexton::protocol
