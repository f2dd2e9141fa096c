#pragma once

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <string>
#include <string_view>

#include "sql/sql.h"

namespace sexton::simulation {

// The model gives each row a number. With tenants, the odd and the even numbers are in different
// tenants, and each pair of them has one ID.
struct Naming {
  bool has_tenants = false;

  int tenant(int number) const { return has_tenants ? number % 2 : 0; }
  int id(int number) const { return has_tenants ? number / 2 : number; }
  sql::Sql number() const { return has_tenants ? sql::Sql("id * 2 + tenant") : sql::Sql("id"); }
  std::string label(int number) const { return has_tenants ? std::to_string(tenant(number)) : ""; }

  // The values of the columns `tenant, id`.
  sql::Sql key(int number) const {
    return sql::Sql("{}, {}", sql::Sql::number(tenant(number)), sql::Sql::number(id(number)));
  }

  // Replaces each `@` in a config with the setting for the tenant, if there are tenants.
  std::string config(const std::string& text) const {
    return absl::StrReplaceAll(text, {{"@", has_tenants ? ", tenant: tenant" : ""}});
  }

  std::string table(std::string_view name) const {
    return fmt::format(
        "CREATE TABLE {} (tenant INT, id INT, parent INT, gone INT NOT NULL, PRIMARY KEY ({}id))",
        name, has_tenants ? "tenant, " : "");
  }
};

}  // namespace sexton::simulation
