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

// An entity that several services hold is listed once for each.
std::vector<HoldStatus> list_holds(erasure::Database& database);

HoldStatus status_of(erasure::Database& database, const store::SharedHold& hold);

// Sends what has changed about holds, without waiting for the agent. Returns a warning if it
// cannot.
std::optional<std::string> send_holds(erasure::Database& database);

Json holds_json(const std::vector<HoldStatus>& holds);

// The result of placing or releasing a hold.
Json changed_hold_json(const HoldStatus& status);

// The result of erasure::set_paused.
Json pause_json(bool paused, bool changed);

}  // namespace sexton::app
