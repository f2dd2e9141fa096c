#pragma once

#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/named_entities.h"
#include "store/shared_holds.h"

// Places and releases legal holds, and pauses Sexton. These use the config of the last install, so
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

// Places a hold. Throws a refusal for an ID with no row and no unfinished deletion, since a hold on
// a mistyped ID would protect nothing. Holding an entity again changes the reason.
store::SharedHold add_hold(Database& database, const std::string& entity, const std::string& id,
                           const store::Intent& intent);

// Ends this service's own hold, and returns it. Throws a refusal if there is none. Another
// service's hold can be released only once that service is retired, or this one has no stream.
store::SharedHold release_hold(Database& database, const std::string& entity, const std::string& id,
                               const store::Intent& intent);

// Pauses or resumes Sexton. Returns false if it was in that state already.
bool set_paused(Database& database, bool paused, const store::Intent& intent);

}  // namespace sexton::erasure
