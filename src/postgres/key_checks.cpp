#include "postgres/key_checks.h"

#include <algorithm>
#include <set>

namespace sexton::sql::postgres {
namespace {

// Earlier versions cannot grant the right to set a parameter.
constexpr int first_with_parameter_grants = 150000;

// A key compares by its index's operator, and Sexton by the `=` that it finds. The two are the same
// for the built-in types, unless only one of the columns ignores trailing spaces.
bool compare_plainly(const Column* from, const Column* to) {
  const auto is_padded = [](const Column* column) {
    return column->type.starts_with("character(") || column->type == "bpchar";
  };
  return from->type_class == to->type_class && from->type_class != TypeClass::other &&
         from->type_class != TypeClass::real && from->collation == to->collation &&
         is_padded(from) == is_padded(to);
}

// The OIDs of the tables with a foreign key to them that is disabled, or is NOT ENFORCED.
std::set<std::string> tables_with_idle_keys(Session& session) {
  const Rows rows = session.query(
      Sql("SELECT tgrelid FROM pg_trigger WHERE tgisinternal AND tgenabled NOT IN ('O', 'A')"
          " UNION SELECT confrelid FROM pg_constraint WHERE contype = 'f' AND {}",
          session.version() >= 180000 ? Sql("NOT conenforced") : Sql("false")));
  std::set<std::string> ids;
  for (std::size_t row = 0; row < rows.size(); ++row) ids.emplace(rows.at(row, 0).bytes);
  return ids;
}

}  // namespace

Sql may_skip_key_checks(int version) {
  return version >= first_with_parameter_grants
             ? Sql("has_parameter_privilege('session_replication_role', 'SET')")
             : Sql("current_setting('is_superuser') = 'on'");
}

void read_key_checks(Session& session, Catalog& catalog) {
  const Rows role =
      session.query(Sql("SELECT {}, current_setting('track_counts') = 'on'"
                        " AND current_setting('session_replication_role') <> 'replica'",
                        may_skip_key_checks(session.version())));
  KeyChecks checks = session.version() >= first_with_parameter_grants ? KeyChecks::needs_grant
                                                                      : KeyChecks::required;
  if (role.at(0, 0).bytes == "t") checks = KeyChecks::skipped;
  std::set<const Table*> matched_otherwise;
  for (const Table& table : catalog.tables) {
    for (const ForeignKey& key : table.foreign_keys) {
      if (!std::ranges::equal(table.columns_named(key.columns),
                              key.to->columns_named(key.to_columns), compare_plainly)) {
        matched_otherwise.insert(key.to);
      }
    }
  }
  const std::set<std::string> idle = tables_with_idle_keys(session);
  for (Table& table : catalog.tables) {
    table.key_checks = matched_otherwise.contains(&table) ? KeyChecks::required : checks;
    table.counts_cascades = role.at(0, 1).bytes == "t" && !idle.contains(table.member_id);
  }
}

}  // namespace sexton::sql::postgres
