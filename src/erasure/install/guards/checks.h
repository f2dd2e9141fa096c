#pragma once

#include "erasure/install/guards/trigger_set.h"
#include "graph/reach.h"

// Each of these adds one kind of check to a set of triggers.
namespace sexton::erasure::guards {

// entity_guards.cpp: no row takes a deleted entity's ID, and a hold follows its row to a new key.
void guard_entity(TriggerSet& set, const ClaimPoint& point);
void follow_holds(TriggerSet& set, const ClaimPoint& point);

// row_guards.cpp: what may happen to a claimed row, and to the claims on a key that is used again.
void guard_rows(TriggerSet& set, const ClaimPoint& point);
void retire_claims(TriggerSet& set, const ClaimPoint& point);

// link_guards.cpp: no row comes to refer to a deleted one, and a redacted row stays redacted.
// `viewed` are the tables that have a live view.
void guard_link(TriggerSet& set, const graph::Link& link, const ClaimPoint& point,
                const graph::Relations& viewed);
void guard_redaction(TriggerSet& set, const graph::Link& link, const ClaimPoint& point);

// capture.cpp: the application's DELETE or soft delete becomes a request, and a request claims its
// entity.
void capture(TriggerSet& set, const ClaimPoint& point);
void capture_mark(TriggerSet& set, const ClaimPoint& point);
void claim_requests(TriggerSet& set);

}  // namespace sexton::erasure::guards
