#pragma once

#include <cstdint>
#include <vector>

#include "store/store.h"

namespace sexton::store {

// The format of the tables that this Sexton writes.
inline constexpr std::int64_t format_version = 3;

// The views that show each deletion with its state: the current ones, and the expired ones.
inline const Names tombstone_views{"sexton_tombstone", "sexton_history"};

// Each of these lists stands in the file that reads and writes its tables.
std::vector<sql::StateTable> orphan_tables();
std::vector<sql::StateTable> retention_tables();
std::vector<sql::StateTable> delivery_tables();
std::vector<sql::StateTable> signal_tables();
std::vector<sql::StateTable> source_tables();
std::vector<sql::StateTable> guard_tables();

std::vector<sql::StateTable> all_tables(const Store& store);

// `name` is one of `tombstone_views`.
std::vector<sql::Sql> create_tombstone_view(const Store& store, const std::string& name);

// Returns the statements that create the tables and their fixed rows. Each statement can be run
// again, since not every engine rolls a schema change back.
std::vector<sql::Sql> creation(const Store& store);

// Returns the same without the rows, which a logical replica gets from its publisher.
std::vector<sql::Sql> creation_without_rows(const Store& store);

// The query of the view sexton_deleted.
// It has `tenant_id` if there are entity types `with_tenants`.
sql::Sql deleted_entities(const Store& store, const Names& with_tenants);

// Drops those views, and then every table, sexton_control first.
std::vector<sql::Sql> removal(const Store& store);

}  // namespace sexton::store
