#pragma once

#include <string>

#include "erasure/database.h"
#include "store/hold_replies.h"
#include "store/shared_holds.h"

// Queues the events about holds. Each function that writes needs an AuditLog, for its lock.
namespace sexton::erasure {

// Returns who refers to each type of entity, by announcement or by the config's `require`.
store::Audience read_audience(sql::Transaction& tx, const Database& database);

// Queues the event of each hold or release that this service has made, and the confirmation of each
// that it has received. Returns whether there may be more.
bool queue_unsent_holds(sql::Transaction& tx, const Database& database, store::Outbox& outbox,
                        Instant now);

// Tells the services that placed these holds which of this service's subscribers have them.
void report_passed_on(sql::Transaction& tx, const Database& database, store::Outbox& outbox,
                      const store::Names& hold_ids, Instant now);

}  // namespace sexton::erasure
