#include "transport/stream.h"

#include "transport/embedded/embedded.h"
#include "transport/embedded/source.h"
#include "transport/kafka/kafka.h"

namespace sexton::transport {

std::unique_ptr<Stream> open(const config::Config& config) {
  if (!config.stream) return nullptr;
  if (config.stream->url.starts_with("sqlite:")) return embedded::open(config, *config.stream);
  return kafka::open(*config.stream, config.service);
}

std::unique_ptr<Log> open_source(const config::Config& config, const std::string& topic) {
  if (!config.stream) return nullptr;
  if (config.stream->url.starts_with("sqlite:"))
    return embedded::open_source(config, *config.stream, topic);
  return kafka::open_source(*config.stream, config.service, topic);
}

}  // namespace sexton::transport
