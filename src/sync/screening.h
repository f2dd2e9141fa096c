#pragma once

#include <span>

#include "erasure/run.h"
#include "store/dead_letters.h"

namespace sexton::sync {

// Checks who sent the messages and applies those about holds, in transactions of its own. It gives
// a cause to each that cannot be used. Throws Unavailable if this database has lost its name.
void screen_messages(erasure::Run& run, std::span<store::DeadLetter> messages);

}  // namespace sexton::sync
