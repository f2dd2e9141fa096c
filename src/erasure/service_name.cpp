#include "erasure/service_name.h"

#include <fmt/core.h>

#include "base/ids.h"
#include "sql/inspector.h"
#include "store/control.h"
#include "store/name_claims.h"
#include "store/stream_state.h"

namespace sexton::erasure {

// Other services read the digests, and must not learn host names or paths from them.
protocol::NameClaim describe_database(sql::Transaction& tx, const Database& database) {
  constexpr std::size_t digits = 16;
  const sql::Location location = tx.inspector().location();
  const auto digest = [&](const std::string& text) {
    return sha256(text + '\n' + database.store.home()).substr(0, digits);
  };
  return {.since = std::chrono::floor<std::chrono::milliseconds>(tx.inspector().now()),
          .installation = database.control.installation,
          .address = digest(location.address),
          .server = digest(location.server)};
}

protocol::NameClaim stored_claim(sql::Transaction& tx, const Database& database,
                                 const protocol::NameClaim& here) {
  const store::NameClaims claims = store::read_name_claims(tx, database.store);
  if (claims.contains(database.config.service)) return claims.at(database.config.service);
  protocol::NameClaim inherited = here;
  for (const auto& [service, claim] : claims) {
    if (claim.installation != here.installation) continue;
    if (is_same_database(claim, here)) return here;
    inherited.address = claim.address;
    inherited.server = claim.server;
  }
  return inherited;
}

bool is_same_database(const protocol::NameClaim& a, const protocol::NameClaim& b) {
  return a.installation == b.installation && (a.address == b.address || a.server == b.server);
}

std::optional<std::string> why_silent(const std::string& service, const protocol::NameClaim& holder,
                                      const protocol::NameClaim& here) {
  if (is_same_database(holder, here)) return std::nullopt;
  return fmt::format(
      "the name \"{}\" belongs to {}, so this one says nothing on the stream until "
      "`sexton stream adopt`",
      service,
      holder.installation == here.installation ? "another copy of this database"
                                               : "another database");
}

std::optional<std::string> why_silent(sql::Transaction& tx, const Database& database) {
  if (!database.config.stream) return std::nullopt;
  const protocol::NameClaim here = describe_database(tx, database);
  return why_silent(database.config.service, stored_claim(tx, database, here), here);
}

void record_location(sql::Transaction& tx, const Database& database) {
  if (!database.config.stream ||
      store::read_name_claims(tx, database.store).contains(database.config.service))
    return;
  // An announcement under an earlier name must not go out with the claim to this one.
  store::drop_unsent_announcements(tx, database.store);
  protocol::NameClaim here = describe_database(tx, database);
  here.installation = store::read_control(tx, database.store).installation;
  store::save_name_claim(tx, database.store, database.config.service,
                         stored_claim(tx, database, here));
}

}  // namespace sexton::erasure
