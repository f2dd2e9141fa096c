#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sql/state_dialect.h"
#include "store/store.h"

// Why subscribers are late with their answers. This is only shown to people: no step of a deletion
// depends on it.
namespace sexton::store {

// One service's latest report about one deletion. A subscriber keeps its own reports here too.
struct Delay {
  std::string event_id;
  std::string service;
  std::int64_t number = 0;  // a later report has a higher one
  std::string cause;        // empty once the delay is over
};

using Delays = std::vector<Delay>;

sql::StateTable delay_table();

bool has_delays(sql::Transaction& tx, const Store& store);
Delays read_delays(sql::Transaction& tx, const Store& store, const Names& event_ids);

// Saves the reports that are later than the stored ones, and returns their deletions' event ids.
// The caller must hold the lock on sexton_counter.
Names save_later_delays(sql::Transaction& tx, const Store& store, const Delays& delays);

void delete_delays(sql::Transaction& tx, const Store& store, const std::string& service,
                   const Names& event_ids);

// A cause for each service that reports one.
using DelayCauses = std::map<std::string, std::string>;

// What is reported about each of these deletions or about its cascaded entities, by its event id.
std::map<std::string, DelayCauses> find_delay_causes(sql::Transaction& tx, const Store& store,
                                                     const Names& event_ids);

// `orders (target "crm": it answers HTTP 500), shipping`
std::string describe_awaited(const Names& services, const DelayCauses& causes);

}  // namespace sexton::store
