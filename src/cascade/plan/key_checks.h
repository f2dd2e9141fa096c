#pragma once

#include <vector>

#include "cascade/plan/plan.h"

// Decides what a plan leaves to the engine's foreign keys. Does no I/O.
//
// The engine's check of a deleted row finds nothing if the batch has dealt with all its referrers.
// A batch locks or deletes each row in an earlier statement than the one that looks for its
// referrers, so no new referrer can commit in between. Fence::check_plan then shows that the keys
// are still those of the plan. What remains to be shown is that the plan's steps find every row
// that a key would, and that the batch itself writes no new reference.
namespace sexton::cascade {

// Sets Plan::keys_handled and each Family::key_checks. Needs Family::has_triggers.
void choose_key_checks(Plan& plan, const sql::Traits& traits);

// Whether a foreign key refers to the family's rows.
bool is_referred_to(const Plan& plan, const Family& family);

// Whether the step deletes exactly the rows that an ON DELETE CASCADE key would.
bool is_native_cascade(const Plan& plan, const Step& step);

// Returns the nodes that lose rows by the engine's cascade when a row of `node` is deleted. Empty
// unless that cascade can be counted, and leaves nothing to do but to delete the leaves of links.
std::vector<std::size_t> cascaded_nodes(const Plan& plan, std::size_t node);

// The labels of the tables whose keys are checked only because the role lacks a grant.
std::vector<std::string> checked_for_lack_of_grant(const Plan& plan);

}  // namespace sexton::cascade
