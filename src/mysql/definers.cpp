#include "mysql/definers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "mysql/grants.h"
#include "sql/dialect.h"

namespace sexton::sql::mysql::definers {
namespace {

bool can_run_guards(const Grants& grants, const std::string& home,
                    const std::vector<std::string>& tables) {
  const auto has = [&](std::string_view privilege, const std::string& table) {
    return grants.on_table(privilege, {.schema = home, .name = table});
  };
  const auto on_claims = [&](std::string_view each) { return has(each, "sexton_claim"); };
  return std::ranges::all_of(std::array{"SELECT", "INSERT", "DELETE"}, on_claims) &&
         std::ranges::all_of(tables, [&](const std::string& table) {
           return has("TRIGGER", table) && has("SELECT", table);
         });
}

}  // namespace

// Oracle's MySQL gives a definer its default roles. MariaDB does not, but there a role can be the
// definer itself.
Definer choose(Transaction& tx, const std::string& home, const std::vector<std::string>& tables) {
  const Rows who = tx.query(Sql("SELECT CURRENT_USER(), CURRENT_ROLE()"));
  const std::string user(who.at(0, 0).bytes);
  const auto suffices = [&](Pattern show) {
    return can_run_guards(Grants(tx.query(Sql(show))), home, tables);
  };
  if (tx.dialect().traits().name != "MariaDB" || who.at(0, 1).is_null() ||
      suffices("SHOW GRANTS FOR CURRENT_USER")) {
    return {user};
  }
  const std::string role(who.at(0, 1).bytes);
  if (suffices("SHOW GRANTS FOR CURRENT_ROLE")) return {role + '@', true};
  // Without the rights in either place, no trigger can be created, and the server says why.
  if (!suffices("SHOW GRANTS")) return {user};
  throw Error(ErrorKind::usage,
              fmt::format("a trigger runs with the rights of {} or of its role {}, and neither has "
                          "enough alone, so every guarded write would fail",
                          user, role),
              fmt::format("grant SELECT, INSERT, DELETE and TRIGGER on {}.* to one of them", home));
}

std::string name_in(const std::string& statement, const Definer& definer) {
  const bool has_definer =
      statement.starts_with("CREATE TRIGGER ") || statement.starts_with("CREATE OR REPLACE VIEW ");
  if (!definer.is_role || !has_definer) return statement;
  const std::size_t noun = std::min(statement.find("TRIGGER "), statement.find("VIEW "));
  return statement.substr(0, noun) + "DEFINER = CURRENT_ROLE " + statement.substr(noun);
}

// Few accounts may ask whether another exists. But `install` gives the triggers the definer of the
// view sexton_deleted, and reading that view shows whether its definer still works.
std::optional<std::string> fault(Transaction& tx, const std::string& home,
                                 const std::vector<InstalledTrigger>& installed) {
  const Rows view =
      tx.query(Sql("SELECT definer FROM information_schema.views WHERE table_schema = {}"
                   " AND table_name = 'sexton_deleted'",
                   Value::text(home)));
  if (view.empty()) return std::nullopt;
  const std::string_view definer = view.at(0, 0).bytes;
  try {
    tx.execute(try_view(Sql("sexton_deleted")));
  } catch (const Failure& failure) {
    if (failure.kind() == ErrorKind::transient) throw;
    // The failure may be this user's own.
    const Grants grants(tx.query(Sql("SHOW GRANTS")));
    if (grants.on_table("SELECT", {.schema = home, .name = "sexton_deleted"})) {
      return fmt::format(
          "the guards' definer {} has been dropped or has lost its rights, so every write to a "
          "guarded table fails",
          definer);
    }
  }
  for (const InstalledTrigger& each : installed) {
    if (each.definer == definer) continue;
    return fmt::format("a guard on {} has the definer {}, and not {} as the last install had",
                       each.table, each.definer, definer);
  }
  return std::nullopt;
}

Sql try_view(const Sql& view) {
  return Sql("SET @sexton_tried = (SELECT 1 FROM {} WHERE false)", view);
}

}  // namespace sexton::sql::mysql::definers
