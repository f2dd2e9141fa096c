#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/config.h"
#include "sql/catalog.h"
#include "sql/connection.h"

namespace sexton::retention {

// What a migration has taken from under a config.
struct StalePolicies {
  std::map<std::string, Error> stopped;  // the policies that cannot run, by name
  std::vector<std::string> warnings;
};

// Removes from `config` the links, tables and policies whose table or column has gone, and finds
// the policies whose trees those may belong to. Only reads.
StalePolicies set_aside_stale_parts(config::Config& config, const sql::Catalog& catalog,
                                    sql::Connection& db);

}  // namespace sexton::retention
