#pragma once

#include <string>
#include <vector>

#include "discovery/proposals.h"
#include "sql/connect.h"

namespace sexton::discovery {

// A config for a database that has none.
struct Draft {
  // Only reads. Points into the catalog.
  Draft(sql::Connection& db, const sql::Catalog& catalog, const sql::Url& url);

  std::size_t tables = 0;
  std::size_t foreign_keys = 0;
  Guesses guesses;
  Proposals proposals;
  std::vector<std::string> warnings;

  // Loads as it is, and with any of its proposals uncommented. Holds no password.
  std::string text;
  bool names_database = false;  // rather than ${DATABASE_URL}
};

}  // namespace sexton::discovery
