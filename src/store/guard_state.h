#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/control.h"
#include "store/tombstones.h"

// Whether the guards are off, and the search for late rows that follows any time without them.
namespace sexton::store {

// Turning the guards off is an install of its own, so it is recorded in the generation. That makes
// every run plan again.
bool guards_are_off(const Control& control);
std::string generation_without_guards(const std::string& generation);
void write_guards_off(sql::Transaction& tx, const Store& store, const Control& control);

// Returns the reason that was given when the guards were last turned off.
std::string reason_for_guards_off(sql::Transaction& tx, const Store& store);

// Finds the next page of deletions that are pending or blocked.
Tombstones find_restorable(sql::Transaction& tx, const Store& store, std::int64_t after);

// A row of sexton_late_search. A newer one replaces all that are older.
struct LateSearch {
  std::int64_t id = 0;
  std::int64_t after = 0;  // the last deletion that has been searched
};

// Asks for a search of every purged deletion. It is plain SQL, since it may go into a script.
sql::Sql ask_for_late_search(const Store& store);

std::optional<LateSearch> read_late_search(sql::Transaction& tx, const Store& store);
void save_late_search(sql::Transaction& tx, const Store& store, const LateSearch& search);
void end_late_search(sql::Transaction& tx, const Store& store, const LateSearch& search);

// Finds the next page of entities' deletions whose rows have been deleted.
Tombstones find_deleted(sql::Transaction& tx, const Store& store, std::int64_t after);

}  // namespace sexton::store
