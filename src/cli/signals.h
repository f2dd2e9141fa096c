#pragma once

#include "base/clock.h"

namespace sexton::cli {

// From now on, Ctrl-C and SIGTERM set the flag instead of ending the program. A second one still
// ends it at once.
void stop_cleanly_on_signals();

const StopFlag& stop_flag();

}  // namespace sexton::cli
