#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/trigger_dialect.h"

// A trigger runs with its definer's rights, and every write to its table fails without them. These
// are the methods of TriggerDialect that deal with that.
namespace sexton::sql::mysql::definers {

Definer choose(Transaction& tx, const std::string& home, const std::vector<std::string>& tables);

std::string name_in(const std::string& statement, const Definer& definer);

std::optional<std::string> fault(Transaction& tx, const std::string& home,
                                 const std::vector<InstalledTrigger>& installed);

// A statement that fails if a view's definer has gone, or may not read the view's tables.
Sql try_view(const Sql& view);

}  // namespace sexton::sql::mysql::definers
