#pragma once

#include "cascade/plan/plan.h"

// Decides which rows of an erasure are redacted in place of being deleted.
namespace sexton::cascade {

// Returns the redaction for the rows that a step from `near` reaches, or null if they are deleted.
// The row of an entity with `redact` stays, unless it would go on referring to a deleted row.
const graph::Link* redaction_after(const graph::Graph& graph, const Node& near, const Step& step);

// Throws a usage error if a row that stays could be left referring to one that goes with it.
void check_redacted_nodes(const Plan& plan);

}  // namespace sexton::cascade
