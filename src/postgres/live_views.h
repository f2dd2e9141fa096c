#pragma once

#include <string>
#include <vector>

#include "sql/catalog.h"

// The statements for TriggerDialect's `create_live_view`, `lift_live_view` and `drop_view`.
namespace sexton::sql::postgres::live_views {

Sql create(const std::string& home, const Table& table, const std::string& view, const Sql& rest);
Sql lift(const std::string& home, const std::string& schema, const std::string& view);
std::vector<Sql> drop(const std::string& home, const std::string& schema, const std::string& view);

}  // namespace sexton::sql::postgres::live_views
