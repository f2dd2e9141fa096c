#pragma once

#include <cstdint>
#include <string>

#include "config/config.h"
#include "transport/embedded/file.h"

namespace sexton::transport::embedded {

// Decides which events of a topic may be removed. It records how far each service has read, and how
// far the topic had grown at past times, in a second file beside the stream's. The stream's own
// file thus keeps the one table that other programs write. If the second file is lost, the age of
// every event counts from zero again. Methods throw Unavailable.
class Readers {
 public:
  // The config's service is the reader that this object records.
  Readers(const config::Config& config, const config::Stream& settings);

  // Records that this service has read the events below `next`, and that those below `end` exist
  // now. Returns the offset below which events are past their retention, and read by every service
  // that is not taken to be gone.
  std::int64_t record(std::int64_t next, std::int64_t end);

  // Forgets all readers and times, since they describe a stream that no longer exists.
  void reset();

  // Only opens the file for writing.
  void check();

 private:
  std::int64_t old_enough(sql::Transaction& tx, Instant cutoff) const;

  File file_;
  sql::Sql topic_;
  std::string service_;
  Duration retention_;
  Duration absence_;  // a reader that is silent for longer is taken to be gone
};

}  // namespace sexton::transport::embedded
