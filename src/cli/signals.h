#pragma once

#include "base/clock.h"

namespace sexton::cli {

// From now on, Ctrl-C and SIGTERM set the flag instead of ending the program. A second one still
// ends it at once.
void stop_cleanly_on_signals();

// Keeps such a signal from being announced on stderr, which a program reads.
void stop_without_a_word();

const StopFlag& stop_flag();

// From now on, SIGHUP sets the flag that is returned instead of ending the program.
std::atomic<bool>& reload_on_hangup();

}  // namespace sexton::cli
