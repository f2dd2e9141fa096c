#pragma once

#include <optional>
#include <string>

#include "sql/connection.h"
#include "sql/layout.h"

// The steps that emptying a partition, dropping one and rewriting a table share.
namespace sexton::sql::postgres {

Sql oid_of(const Table& table);

// A member's own rows, under the name of `table`, by which a user's condition may qualify columns.
Sql member_rows(const Table& member, const Table& table, const Sql& sample = {});

// A TABLESAMPLE clause, and the share of the pages that it reads.
struct PageSample {
  Sql clause;
  double share = 1;
};

// Returns a sample that suits a member of this many bytes.
PageSample page_sample(std::int64_t bytes);

// The prefix of the constraint that makes a sealed partition refuse rows. The constraint also marks
// the table as one that Sexton may drop, in case a run is killed after the detach.
inline constexpr std::string_view seal_prefix = "sexton_emptied_";

// Whether the table with this OID is sealed. The constraint's name ends with the OID, so a table
// that has copied the constraint does not count.
Sql is_sealed(const Sql& table);

// Returns why the table cannot be truncated and filled again, as a phrase that follows its name. It
// checks the table, its descendants and its ancestors. `more` is a query for the rank and the
// phrase of further obstacles, which may read the OIDs in `below` and `related`.
std::optional<std::string> obstacle_of(Transaction& tx, const Table& table, const Sql& more);
Sql partition_obstacles();

// Shortens the transaction's lock timeout, because other sessions queue behind a waiting lock.
void wait_briefly(Transaction& tx, Duration most = std::chrono::milliseconds(50));

// Locks a member, and checks that it is still a member and that no obstacle has appeared since
// planning.
void lock_member(Transaction& tx, const Table& member, Pattern mode);

}  // namespace sexton::sql::postgres
