#pragma once

#include <string>

#include "erasure/database.h"

namespace sexton::erasure {

// What keeps the application from seeing a pending entity.
struct Hiding {
  std::string by;      // such as `the mark users.deleted_at`; empty if nothing hides it
  std::string advice;  // what to do about that
};

// Looks at the entity's table or, for another service's entity, at the tables that refer to it.
Hiding hiding_of(const config::Config& config, const sql::Catalog& catalog,
                 const graph::Entity& entity);

// Whether that hides the entity with this key now. `is_marked` says that its tree has been marked.
bool is_hidden(sql::Transaction& tx, const config::Config& config, const sql::Catalog& catalog,
               const graph::Entity& entity, const std::string& key, bool is_marked);

}  // namespace sexton::erasure
