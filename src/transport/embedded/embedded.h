#pragma once

#include "transport/stream.h"

namespace sexton::transport::embedded {

// Opens a stream in one SQLite file, for the services of one machine. The file is created on first
// use. Its readers remove the events that they have all read and that are past their retention.
std::unique_ptr<Stream> open(const config::Config& config, const config::Stream& settings);

}  // namespace sexton::transport::embedded
