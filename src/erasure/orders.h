#pragma once

#include <string>
#include <vector>

#include "erasure/site.h"
#include "erasure/subjects.h"

// Holds and the pause. They go by the config of the last install, so that neither a drifted config
// nor a missing one keeps them from being placed. Each has taken effect in every run when it
// returns.
namespace sexton::erasure {

// The entities of the last install.
class Installed {
 public:
  explicit Installed(Site& site);
  Installed(const Installed&) = delete;
  Installed& operator=(const Installed&) = delete;

  Subject look_up(sql::Transaction& tx, const std::string& entity, const std::string& id) const;

 private:
  Site& site_;
  config::Config config_;
  std::vector<graph::Entity> entities_;
};

// Throws a refusal for an ID with no row and no unfinished deletion, since a hold on a mistyped ID
// would shield nothing. Holding an entity again changes the reason.
state::Hold add_hold(Site& site, const std::string& entity, const std::string& id,
                     const state::Intent& intent);

// Throws a refusal if there is none.
state::Hold find_hold(Site& site, const std::string& entity, const std::string& id);
void release_hold(Site& site, const state::Hold& hold, const state::Intent& intent);

// Returns whether that changed anything.
bool set_paused(Site& site, bool paused, const state::Intent& intent);

}  // namespace sexton::erasure
