#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/json.h"
#include "erasure/holds.h"
#include "store/hold_replies.h"

// Legal holds and the pause.
namespace sexton::app {

// A hold, and the other services that have it so far.
struct HoldStatus {
  store::SharedHold hold;
  store::HoldReach reach;
};

// A hold that was just placed or released, and how many others stand on its entity.
struct ChangedHold {
  HoldStatus status;
  std::int64_t others = 0;
};

// An entity is listed once for each of its holds.
std::vector<HoldStatus> list_holds(erasure::Database& database);

ChangedHold status_of(erasure::Database& database, const store::SharedHold& hold);

// Sends what has changed about holds, without waiting for the agent. Returns a warning if it
// cannot.
std::optional<std::string> send_holds(erasure::Database& database);

// The `hold_id`, entity, reason, operator, time and origin.
Json hold_json(const store::SharedHold& hold);
Json holds_json(const std::vector<HoldStatus>& holds);

// The result of placing or releasing a hold.
Json changed_hold_json(const ChangedHold& changed);

Json pause_json(const store::Pause& pause);

// The result of erasure::set_paused.
Json pause_json(bool paused, bool changed);

}  // namespace sexton::app
