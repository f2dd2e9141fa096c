#pragma once

#include <functional>
#include <memory>

#include "cascade/limits.h"
#include "transport/stream.h"

namespace sexton::sync {

using StreamOpener = std::function<std::unique_ptr<transport::Stream>(const config::Config&)>;

// Returns `env` with an `open_hold_feed` that reads the stream. A feed has a connection of its own.
cascade::Env with_hold_feed(cascade::Env env, StreamOpener open_stream = transport::open);

}  // namespace sexton::sync
