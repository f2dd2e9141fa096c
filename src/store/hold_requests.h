#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/store.h"

// Requests for the standing holds on a type of entity: those of other services until they are
// answered, and one of this service for each type that it refers to.
namespace sexton::store {

struct HoldRequest {
  std::string origin;  // the service that asks; empty for this one
  std::string entity_type;
  std::string event_id;
  std::optional<Instant> open_since;  // nothing once this service knows all holds on the type
  Names answered_by;
};

using HoldRequests = std::vector<HoldRequest>;

HoldRequests read_hold_requests(sql::Transaction& tx, const Store& store);
void save_hold_request(sql::Transaction& tx, const Store& store, const HoldRequest& request);
void delete_hold_request(sql::Transaction& tx, const Store& store, const HoldRequest& request);

sql::StateTable hold_request_table();

}  // namespace sexton::store
