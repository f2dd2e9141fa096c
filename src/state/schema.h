#pragma once

#include <cstdint>
#include <vector>

#include "state/store.h"

namespace sexton::state {

// The format of the tables that this Sexton writes.
inline constexpr std::int64_t format_version = 1;

// What takes the tables from format `from` to the current one; from 0, what creates them. Each
// statement can be run again, since not every engine rolls a schema change back.
std::vector<sql::Sql> migration(const Store& store, std::int64_t from);

// The query of the view sexton_deleted.
sql::Sql deleted_entities(const Store& store);

// Drops every table, sexton_control first.
std::vector<sql::Sql> removal(const Store& store);

}  // namespace sexton::state
