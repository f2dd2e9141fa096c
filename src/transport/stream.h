#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/stream_partition.h"
#include "config/config.h"

namespace sexton::transport {

using Partition = StreamPartition;

struct Message {
  std::string key;
  std::string payload;
};

struct Record {
  Partition partition;
  std::int64_t offset = 0;
  std::string payload;
  std::string sender;  // the service whose own topic it is in, if topics are per service

  // These are for the records of a source.
  std::string key;
  std::map<std::string, std::string> headers;
};

// The offsets that a partition has: from `first`, and below `end`.
struct Extent {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

using Extents = std::map<Partition, Extent>;
using Offsets = std::map<Partition, std::int64_t>;

struct Page {
  std::vector<Record> records;  // in order within each partition
  Offsets next;                 // where to go on; offsets may have gaps
};

// A page ends with the record that takes it past this.
inline constexpr std::size_t page_bytes = std::size_t{8} << 20;

// The stream cannot be used just now. Whatever was being sent may have arrived.
struct Unavailable : Error {
  explicit Unavailable(const std::string& message, std::string hint = {})
      : Error(ErrorKind::transient, message, std::move(hint)) {}
};

// A durable log that this service reads. Each reader keeps its position. Use it from one thread,
// and never inside a transaction. Methods wait a few seconds at most, and throw Unavailable.
class Log {
 public:
  virtual ~Log() = default;

  // Covers every message whose `send` has returned, in any process.
  virtual Extents extents() = 0;

  // Reads up to `most` records, starting at the offsets in `from`, which must be within their
  // extents. It waits for records unless `from` has reached `until` in every partition, and it may
  // read past `until`.
  virtual Page read(const Offsets& from, const Offsets& until, std::size_t most) = 0;

  // A hint that there is more than was read. It neither waits nor throws.
  virtual bool may_have_more() = 0;

  // Publishes this service's position: for Kafka's lag monitors, and so that the embedded stream
  // can remove what all have read. No reader starts from it. It does not throw.
  virtual void mirror(const Offsets& /*offsets*/) {}
};

// The log that every service writes and reads.
class Stream : public Log {
 public:
  // Returns once all are stored durably.
  virtual void send(const std::vector<Message>& messages) = 0;

  // Whether the topic or file exists. The other methods create it if it is missing.
  virtual bool exists() { return true; }

  // Warnings about retention settings that could lose events for a reader that is away for
  // `absence`.
  virtual std::vector<std::string> cautions(Duration /*absence*/) { return {}; }
};

// Returns null if the config has no stream. It does not connect yet. Throws a usage error for a
// wrong setting.
std::unique_ptr<Stream> open(const config::Config& config);

// Opens another system's topic on the brokers of the config's stream. Nothing creates or writes the
// topic, and it has no extents while it does not exist.
std::unique_ptr<Log> open_source(const config::Config& config, const std::string& topic);

}  // namespace sexton::transport
