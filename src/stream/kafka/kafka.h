#pragma once

#include "stream/stream.h"

namespace sexton::stream::kafka {

std::unique_ptr<Stream> open(const config::Stream& settings, const std::string& service);

}  // namespace sexton::stream::kafka
