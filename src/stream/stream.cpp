#include "stream/stream.h"

#include "stream/embedded/embedded.h"
#include "stream/kafka/kafka.h"

namespace sexton::stream {

std::unique_ptr<Stream> open(const config::Config& config) {
  if (!config.stream) return nullptr;
  if (config.stream->url.starts_with("sqlite:"))
    return embedded::open(*config.stream, config.folder);
  return kafka::open(*config.stream, config.service);
}

}  // namespace sexton::stream
