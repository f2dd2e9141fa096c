#pragma once

#include <vector>

#include "sql/catalog.h"
#include "store/store.h"

// Upgrades Sexton's tables from format 2, in which sexton_tombstone and sexton_history were tables.
// Guards keep working at every step, and an upgrade that was cut short can be run again.
namespace sexton::store {

inline constexpr std::int64_t oldest_format = 2;

// Creates the tables and columns that the catalog lacks. The older Sexton is not disturbed by them.
std::vector<sql::Sql> add_missing_objects(const Store& store, const sql::Catalog& catalog);

// Copies each tombstone into a batch of its own, and raises the version, after which the older
// Sexton refuses to run. These statements must share a transaction, and no batch may run beside it.
std::vector<sql::Sql> copy_tombstones(const Store& store);

// The names among `tombstone_views` that are still tables.
Names old_tables(const Store& store, const sql::Catalog& catalog);

// Puts a view in the place of one of those, once no guard reads it. `then` runs before the table is
// dropped, on an engine where a view would keep it from being dropped.
std::vector<sql::Sql> replace_old_table(const Store& store, const std::string& name,
                                        const std::vector<sql::Sql>& then);

}  // namespace sexton::store
