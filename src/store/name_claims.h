#pragma once

#include <map>
#include <string>

#include "protocol/name_claim.h"
#include "store/store.h"

// Which database has each service's name, as far as this one knows. Its own service is among them.
namespace sexton::store {

using NameClaims = std::map<std::string, protocol::NameClaim>;  // by service

NameClaims read_name_claims(sql::Transaction& tx, const Store& store);

// The caller must have an AuditLog, for its lock.
void save_name_claim(sql::Transaction& tx, const Store& store, const std::string& service,
                     const protocol::NameClaim& claim);

sql::StateTable name_claim_table();

}  // namespace sexton::store
