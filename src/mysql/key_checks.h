#pragma once

#include <optional>
#include <string>

#include "mysql/session.h"
#include "sql/catalog.h"

namespace sexton::sql::mysql {

// InnoDB's own list of foreign keys. Unlike the rest of the catalog, it has those of databases that
// the user cannot see. Reading it needs the PROCESS privilege.
class InnoDbKeys {
 public:
  explicit InnoDbKeys(Session& session) : session_(session) {}

  // Returns a text that changes with any foreign key on the server. Empty without the privilege.
  std::string stamp();

  // Sets Table::key_checks in a catalog that has its foreign keys.
  void set_key_checks(Catalog& catalog);

 private:
  std::optional<Rows> select(const Sql& columns);

  Session& session_;
  std::optional<bool> may_read_;  // asked once
};

}  // namespace sexton::sql::mysql
