#pragma once

#include "transport/stream.h"

namespace sexton::transport::kafka {

std::unique_ptr<Stream> open(const config::Stream& settings, const std::string& service);

std::unique_ptr<Log> open_source(config::Stream settings, const std::string& service,
                                 const std::string& topic);

}  // namespace sexton::transport::kafka
