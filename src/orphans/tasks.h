#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/seen_version.h"
#include "erasure/database.h"
#include "orphans/links.h"

// Clean-up tasks, and what people decide of them.
namespace sexton::orphans {

// The tasks that are waiting, approved or rejected. With `all`, also the last few hundred closed
// ones.
store::OrphanTasks list_tasks(erasure::Database& database, bool all = false);

struct Decision {
  store::Ids tasks;  // none: every task that is waiting or approved
  protocol::Intent intent;
  bool force = false;     // approves a share above `max_share`
  Duration head_start{};  // before the agent joins in, for a caller that cleans by itself
  SeenVersion seen;       // of each task
};

// The tasks that `approve` would take. Throws a refusal for one that cannot be approved, and for a
// share above `max_share`.
store::OrphanTasks choose_tasks(erasure::Database& database, const Links& links,
                                const Decision& decision);

// Both record the decision in the audit log, and change no row of the application's. After
// `approve`, a ScanScheduler cleans: the agent's, if no other. `reject` also stops a task that is
// approved. They throw as `choose_tasks` does, and then change nothing.
store::OrphanTasks approve(erasure::Database& database, const Links& links,
                           const Decision& decision);
store::OrphanTasks reject(erasure::Database& database, const Decision& decision);

// Records a clean-up's progress. A task that ends with a note from any of its steps waits for
// approval again.
void note_progress(erasure::Database& database, sql::Transaction& tx, std::int64_t id,
                   const std::string& note, bool is_last);

}  // namespace sexton::orphans
