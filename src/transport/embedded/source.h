#pragma once

#include "transport/stream.h"

namespace sexton::transport::embedded {

// Opens another producer's topic in the stream's file. Its messages have no headers.
std::unique_ptr<Log> open_source(const config::Config& config, const config::Stream& settings,
                                 const std::string& topic);

}  // namespace sexton::transport::embedded
