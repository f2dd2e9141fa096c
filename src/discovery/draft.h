#pragma once

#include <string>
#include <vector>

#include "discovery/proposals.h"
#include "sql/connect.h"

namespace sexton::discovery {

// The config that `sexton init` proposes for a database.
struct Draft {
  // Only reads from the database. The catalog must outlive the draft. With `entity`, the draft
  // covers that table's tree alone, and its likely links are not commented out.
  Draft(sql::Connection& db, const sql::Catalog& catalog, const sql::Url& url,
        const sql::Table* entity);

  bool is_for_entity = false;
  std::size_t tables = 0;
  std::size_t foreign_keys = 0;
  Guesses guesses;  // for an entity, `links` has all the links of its tree
  Proposals proposals;
  std::vector<std::string> warnings;

  // The YAML text. It is valid as it is and with any proposal uncommented, and holds no password.
  std::string text;
  bool names_database = false;  // rather than ${DATABASE_URL}
};

}  // namespace sexton::discovery
