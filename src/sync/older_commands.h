#pragma once

#include <set>
#include <string>

#include "erasure/database.h"
#include "protocol/events.h"
#include "store/positions.h"
#include "sync/stream_scan.h"

namespace sexton::sync {

// The commands of Sexton 0.1.0 name no recipients, so any reader would act on them, even long after
// their IDs have been reused. Once their sender is upgraded, it sends again what still applies.
class OlderCommands {
 public:
  explicit OlderCommands(transport::Stream& stream) : stream_(stream), scan_(stream) {}

  // Whether this is such a command, and its sender has been upgraded. It may read ahead in the
  // stream from `positions`.
  bool is_superseded(erasure::Database& database, const store::Positions& positions,
                     const protocol::Event& event);

  // Makes the next question look for upgrades again.
  void forget() { is_current_ = false; }

 private:
  transport::Stream& stream_;
  StreamScan scan_;
  std::set<std::string> upgraded_;
  bool is_current_ = false;
};

}  // namespace sexton::sync
