#pragma once

#include "erasure/run.h"
#include "store/positions.h"
#include "sync/older_commands.h"
#include "transport/stream.h"

namespace sexton::sync {

// Reads the stream into a database. Each batch commits together with the position after it, so
// several consumers may run at once, and a restored backup reads again what it has lost.
class Consumer {
 public:
  explicit Consumer(transport::Stream& stream) : stream_(stream), older_commands_(stream) {}

  // Reads up to the stream's current end, after which the service is caught up. Returns the number
  // of records. Throws Unavailable, also if the stream no longer has the position, and Halted at
  // the hourly limit.
  std::int64_t listen(erasure::Run& run);

  // Makes the next read verify the stream, which may have been replaced while it was unreachable.
  void forget() { is_checked_ = false; }

 private:
  void check(erasure::Run& run, const store::Positions& positions,
             const transport::Extents& extents);

  transport::Stream& stream_;
  OlderCommands older_commands_;
  bool is_checked_ = false;  // the positions are known to belong to this stream
};

}  // namespace sexton::sync
