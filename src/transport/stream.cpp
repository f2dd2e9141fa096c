#include "transport/stream.h"

#include "transport/embedded/embedded.h"
#include "transport/kafka/kafka.h"

namespace sexton::transport {

std::unique_ptr<Stream> open(const config::Config& config) {
  if (!config.stream) return nullptr;
  if (config.stream->url.starts_with("sqlite:"))
    return embedded::open(config, *config.stream);
  return kafka::open(*config.stream, config.service);
}

}  // namespace sexton::transport
