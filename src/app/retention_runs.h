#pragma once

#include "app/json.h"
#include "erasure/database.h"
#include "retention/report.h"
#include "store/policy_runs.h"

// The history of the agent's runs of each policy.
namespace sexton::app {

// `policy "a" keeps 3 rows of logins that policy "b" has expired`
std::string kept_text(const retention::Kept& kept);

// Says why a run stopped early, and why it left any rows that had expired.
store::Names notes_of(const retention::Report& report);

// The config's policies, each with its latest runs, and with why it cannot run if it no longer fits
// its table.
Json policies_json(erasure::Database& database);

}  // namespace sexton::app
