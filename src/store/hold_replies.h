#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "protocol/hold_events.h"
#include "store/store.h"

// What subscribers have said about the holds that this service has published.
namespace sexton::store {

// Saves the confirmations of standing holds that this service has published, and the reports about
// those that it has placed. Returns the ids of the holds that were confirmed.
Names save_hold_replies(sql::Transaction& tx, const Store& store,
                        const std::vector<protocol::HoldEvent>& replies);

void delete_hold_replies(sql::Transaction& tx, const Store& store, const Names& hold_ids);

// The other services that a hold has reached, and those that it has yet to reach in full.
struct HoldReach {
  std::set<std::string> confirmed_by;
  std::set<std::string> waiting_for;
};

// Returns the services that refer to a type of entity.
using Audience = std::function<Names(const std::string& entity_type)>;

// By hold id. It has no entry for a hold that this service has published to nobody.
std::map<std::string, HoldReach> read_hold_reach(sql::Transaction& tx, const Store& store,
                                                 const Names& hold_ids, const Audience& audience);

// Those of `hold_ids` that were placed in this service.
std::set<std::string> holds_placed_here(sql::Transaction& tx, const Store& store,
                                        const Names& hold_ids);

sql::StateTable hold_reply_table();

}  // namespace sexton::store
