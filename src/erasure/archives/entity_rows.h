#pragma once

#include <functional>
#include <vector>

#include "archive/destinations.h"
#include "erasure/database.h"

// The archived rows of an entity's own table, which a look-up reads when the table has no match.
namespace sexton::erasure {

// Returns the table's history table, if it has one, and every archive folder on this machine, since
// a row goes to the folder of whatever it was deleted with. Without `with_kept`, it leaves out
// those that have `on_erase: keep`.
std::vector<archive::Destination> archives_of(const Database& database, const sql::Table& table,
                                              bool with_kept);

// Calls `visit` with the texts of these columns, for each row of the table in the folder. The text
// is empty for NULL, for a null column, and for a column that the row was archived without.
void for_each_archived_row(const Database& database, const archive::Destination& folder,
                           const sql::Table& table, const sql::Columns& columns,
                           const std::function<void(const std::vector<std::string>&)>& visit);

}  // namespace sexton::erasure
