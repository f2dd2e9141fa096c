#pragma once

#include <optional>
#include <string>
#include <vector>

#include "erasure/site.h"
#include "orphans/links.h"

// Clean-up tasks, and what people decide of them.
namespace sexton::orphans {

// Those that are waiting, approved or rejected. With `all`, also the last few hundred that are
// closed.
state::OrphanTasks list_tasks(erasure::Site& site, bool all = false);

struct Decision {
  state::Ids tasks;  // none: every task that is waiting or approved
  state::Intent intent;
  bool force = false;     // approves a share above `max_share`
  Duration head_start{};  // before the agent joins in, for a caller that cleans by itself
};

// The tasks that `approve` would take. Throws a refusal for one that cannot be approved, and for a
// share above `max_share`.
state::OrphanTasks choose_tasks(erasure::Site& site, const Links& links, const Decision& decision);

// Both record the decision in the audit log, and change no row of the application's. After
// `approve`, a Patrol cleans: the agent's, if no other. `reject` also stops a task that is
// approved. They throw as `choose_tasks` does, and then change nothing.
state::OrphanTasks approve(erasure::Site& site, const Links& links, const Decision& decision);
state::OrphanTasks reject(erasure::Site& site, const Decision& decision);

// The link's approved task that is to be carried out now, which is `current` while that is one. 0
// if there is none.
std::int64_t first_approved(sql::Transaction& tx, const state::Store& store,
                            const std::string& link, std::int64_t current);

// A task that ends with a note, from any of its steps, waits for a person again.
void note_progress(erasure::Site& site, sql::Transaction& tx, std::int64_t id,
                   const std::string& note, bool is_last);

}  // namespace sexton::orphans
