#pragma once

#include <functional>
#include <vector>

#include "store/dead_letters.h"
#include "store/positions.h"
#include "transport/stream.h"

namespace sexton::sync {

// Reads the events that a database has not consumed yet, and leaves its position where it is.
class StreamScan {
 public:
  using Visit = std::function<void(store::DeadLetters& page)>;

  explicit StreamScan(transport::Stream& stream) : stream_(stream) {}

  // Visits the events from `positions` to the end of `extents`, except those that this object has
  // visited before. Where the stream no longer has a position, it starts at the earliest event.
  void read(const store::Positions& positions, const transport::Extents& extents,
            const Visit& visit);

 private:
  transport::Stream& stream_;
  transport::Offsets visited_;
};

// Whether the stream has dropped any of its events.
bool is_trimmed(const transport::Extents& extents);

// Returns the record in the form that a dead letter has, with no cause yet.
store::DeadLetter message_from(const transport::Record& record);

}  // namespace sexton::sync
