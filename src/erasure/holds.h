#pragma once

#include <string>
#include <vector>

#include "base/seen_version.h"
#include "erasure/database.h"
#include "erasure/named_entities.h"
#include "store/shared_holds.h"

// Places and releases legal holds. These use the config of the last install, so
// they work even if the config file has drifted or is missing. When one returns, its change has
// taken effect in every run, and is in the outbox if that install had a stream.
namespace sexton::erasure {

// Looks entities up by the config of the last install.
class Installed {
 public:
  explicit Installed(Database& database);
  Installed(const Installed&) = delete;
  Installed& operator=(const Installed&) = delete;

  const config::Config& config() const { return config_; }
  const std::vector<graph::Entity>& entities() const { return entities_; }

  NamedEntity look_up(sql::Transaction& tx, const std::string& entity, const std::string& id) const;

 private:
  Database& database_;
  config::Config config_;
  std::vector<graph::Entity> entities_;
};

// The holds that stand on an entity, this service's and others'. One that was placed before holds
// had IDs, or that a guard has copied to a new key, has an empty `hold_id`.
store::SharedHolds holds_on(sql::Transaction& tx, const store::Store& store,
                            const std::string& entity_type, const std::string& row_key);

// Returns a version that changes with these holds, and with the entity_version of their entity.
std::string holds_version(const std::string& of_entity, const store::SharedHolds& holds);

// The start of a hold's ID, which is enough to release it.
std::string short_id(const store::SharedHold& hold);

// Places a hold beside any others, unless the same operator has placed one for the same reason.
// Throws a refusal for an ID with no row and no unfinished deletion, since a hold on a mistyped ID
// would protect nothing. `seen` is the entity_version.
store::SharedHold add_hold(Database& database, const std::string& entity, const std::string& id,
                           const store::Intent& intent, const SeenVersion& seen = {});

// Which of an entity's holds to release.
struct HoldChoice {
  std::string id_or_case;  // a hold's ID, short ID or reason; may be empty if there is only one
  SeenVersion seen;        // the holds_version
};

// Ends one hold, and returns it. Throws a refusal unless exactly one is chosen. Another service's
// hold can be released only once that service is retired, or this one has no stream.
store::SharedHold release_hold(Database& database, const std::string& entity, const std::string& id,
                               const store::Intent& intent, const HoldChoice& choice = {});

}  // namespace sexton::erasure
