#include "sync/screening.h"

#include "sync/hold_receiver.h"
#include "sync/name_check.h"

namespace sexton::sync {

void screen_messages(erasure::Run& run, std::span<store::DeadLetter> messages) {
  screen_senders(run.database, messages);
  HoldReceiver(run.database, run.entities(), messages).apply_all();
}

}  // namespace sexton::sync
