#pragma once

#include <optional>
#include <string>

#include "erasure/database.h"
#include "protocol/name_claim.h"

// Tells the database that has a service's name from a second one, and from a copy of itself.
namespace sexton::erasure {

// Returns a claim that describes this database where it is now, and has not been published.
protocol::NameClaim describe_database(sql::Transaction& tx, const Database& database);

// Returns the stored claim to this service's name. A name that has none inherits the place of the
// installation's earlier name, so that renaming a copy does not make it an original. With neither,
// the result is `here`.
protocol::NameClaim stored_claim(sql::Transaction& tx, const Database& database,
                                 const protocol::NameClaim& here);

// Whether both claims describe one database: the same installation, at the same address or on the
// same server.
bool is_same_database(const protocol::NameClaim& a, const protocol::NameClaim& b);

// Says why the database `here` must be silent, given the claim that has the name.
std::optional<std::string> why_silent(const std::string& service, const protocol::NameClaim& holder,
                                      const protocol::NameClaim& here);

// The same, by what the database has stored.
std::optional<std::string> why_silent(sql::Transaction& tx, const Database& database);

inline constexpr const char* adopt_hint =
    "run that only if this database has replaced the other; if not, take it off this stream";

// Records where the database is, unless that is known. A dump taken before the agent's first round
// is then a copy too. The caller must have an AuditLog.
void record_location(sql::Transaction& tx, const Database& database);

}  // namespace sexton::erasure
