#include <fmt/format.h>

#include <algorithm>

#include "config/snapshot.h"
#include "discovery/checks.h"
#include "discovery/words.h"
#include "erasure/run.h"
#include "graph/names.h"
#include "sql/inspector.h"

namespace sexton::discovery {
namespace {

using sql::Sql;

constexpr std::string_view read_by_retention =
    "sexton_control sexton_hold sexton_lease sexton_claim sexton_request "
    "sexton_sweep";

constexpr std::string_view read_for_shared_holds =
    "sexton_position sexton_stream sexton_name_claim sexton_owner sexton_shared_hold "
    "sexton_hold_request";

struct Probe {
  std::string privilege;
  Sql statement;
};

// The columns that the config writes in this table, since a grant may name just those.
std::vector<Sql> assignments(const CheckContext& context, const sql::Table& table) {
  std::vector<Sql> all;
  const auto add = [&](const sql::Column& column) {
    all.push_back(Sql("{} = {}", sql::column(column), sql::column(column)));
  };
  for (const graph::Link* link : context.reach.followed) {
    if (&link->from.table() != &table) continue;
    for (const graph::Assignment& each : link->set) add(*each.column);
  }
  for (const config::TableOptions& each : context.database.config.tables) {
    if (each.mark && &graph::find_table(context.database.catalog, each.table, each.place) == &table)
      add(graph::find_column(table, each.mark->column, each.place));
  }
  for (const sql::Column& column : table.columns) {
    if (all.empty() && !column.generated && !column.auto_assigned) add(column);
  }
  return all;
}

std::vector<Probe> probes_of(const CheckContext& context, const sql::Table& table, bool updates,
                             bool deletes) {
  const Sql name = context.database.db->dialect().relation({&table});
  std::vector<Probe> probes{{"SELECT", Sql("SELECT 1 FROM {}", name)}};
  if (deletes) probes.push_back({"DELETE", Sql("DELETE FROM {} WHERE 1 = 0", name)});
  for (const Sql& each : updates ? assignments(context, table) : std::vector<Sql>()) {
    probes.push_back({"UPDATE", Sql("UPDATE {} SET {} WHERE 1 = 0", name, each)});
  }
  return probes;
}

// Any refusal that is not about privileges is reported when the plans are rehearsed.
bool is_allowed(sql::Connection& db, const Sql& statement) {
  try {
    sql::Transaction(db, {.read_only = true}).inspector().rehearse(statement);
  } catch (const sql::Failure& failure) {
    if (failure.kind() == ErrorKind::transient) throw;
    return failure.cause() != sql::Cause::denied;
  }
  return true;
}

bool check_table(const CheckContext& context, const sql::Table& table,
                 const std::vector<Probe>& probes, const std::string& grant) {
  context.findings.grants.push_back(grant);
  std::set<std::string> missing;
  for (const Probe& probe : probes) {
    if (!is_allowed(*context.database.db, probe.statement)) missing.insert(probe.privilege);
  }
  if (missing.empty()) return true;
  context.findings.error(
      "privilege",
      fmt::format("this role may not {} on {}", fmt::join(missing, " or "), table.label), grant);
  return false;
}

// Locking a row takes UPDATE. A run can do without that on some tables, but then more slowly.
bool check_application_table(const CheckContext& context, const sql::Table& table) {
  const sql::Dialect& dialect = context.database.db->dialect();
  const bool updates = context.reach.updated.contains(&table);
  const bool deletes = context.reach.deleted.contains(&table);
  std::string grant = dialect.grant("SELECT", table);
  if (updates) grant = dialect.grant("SELECT, UPDATE", table);
  if (deletes) grant = dialect.grant("SELECT, UPDATE, DELETE", table);
  return check_table(context, table, probes_of(context, table, updates, deletes), grant);
}

// A role that only runs retention reads a few of Sexton's tables, and writes only a sweep's claims.
bool check_state_table(const CheckContext& context, const sql::Table& table) {
  const config::Config& config = context.database.config;
  const sql::Dialect& dialect = context.database.db->dialect();
  const bool writes_all = !context.schema.entities().empty() || config.orphans;
  const bool sweeps = table.name == "sexton_sweep" &&
                      !std::ranges::all_of(config.retention, &config::Policy::ids_reused);
  if (!writes_all && !sweeps) {
    const bool is_read = is_among(table.name, read_by_retention) ||
                         (config.stream && is_among(table.name, read_for_shared_holds));
    return !is_read || check_table(context, table, probes_of(context, table, false, false),
                                   dialect.grant("SELECT", table));
  }
  std::vector<Probe> probes = probes_of(context, table, writes_all, true);
  const Sql name = dialect.relation({&table});
  const Sql last = sql::column(table.columns.back());
  probes.push_back(
      {"INSERT", Sql("INSERT INTO {} ({}) SELECT {} FROM {} WHERE 1 = 0", name, last, last, name)});
  return check_table(context, table, probes,
                     writes_all ? dialect.grant("SELECT, INSERT, UPDATE, DELETE", table)
                                : dialect.grant("SELECT, INSERT, DELETE", table));
}

// MySQL's catalog leaves out a view that the role may not read, and erasure then sees drift.
bool check_view(const CheckContext& context) {
  const erasure::Database& database = context.database;
  if (!database.is_installed() || context.schema.entities().empty()) return true;
  const sql::Table view{
      .schema = database.store.home(), .name = "sexton_deleted", .label = "sexton_deleted"};
  const auto is_it = [&](const sql::Table& each) {
    return each.schema == view.schema && each.name == view.name;
  };
  if (std::ranges::any_of(database.catalog.tables, is_it)) return true;
  context.findings.error(
      "privilege", "the view sexton_deleted is missing, or hidden from this role",
      database.db->dialect().grant("SELECT", view) + "\nor run `sexton install`");
  return false;
}

// If row security applies to this role, planning refuses the table.
void check_sight(const CheckContext& context, const sql::Table& table) {
  if (table.hidden_referrers && context.reach.deleted.contains(&table)) {
    context.findings.warn(
        "unread",
        fmt::format("this role may not see every table of {}, so it can miss references",
                    table.schema),
        fmt::format("grant it SELECT on all of {}", table.schema));
  }
  if (table.hides_rows) return;
  if (!sql::Transaction(*context.database.db, {.read_only = true})
           .inspector()
           .has_row_security(table))
    return;
  context.findings.warn(
      "row_security",
      fmt::format(
          "{} has row security: this role is not subject to it, but one that is cannot run Sexton",
          table.label),
      "run Sexton as this role or one with BYPASSRLS");
}

Tables guarded_by(const erasure::DesiredSchema& desired_schema, const sql::Catalog& catalog) {
  std::set<std::pair<std::string, std::string>> names;
  for (const sql::Trigger& each : desired_schema.triggers)
    names.emplace(each.table_schema, each.table);
  Tables tables;
  for (const sql::Table& table : catalog.tables) {
    if (!is_state(table) && names.contains({table.schema, table.name})) tables.push_back(&table);
  }
  return tables;
}

// Another role may run what `install --print` gives, so a missing right is no error.
void check_rights(const CheckContext& context, const erasure::DesiredSchema& desired_schema,
                  bool is_due) {
  erasure::Database& database = context.database;
  sql::Transaction tx(*database.db, {.read_only = true});
  const Tables guarded = guarded_by(desired_schema, database.catalog);
  std::vector<std::string>& grants = context.findings.grants;
  std::vector<std::string> missing;
  for (const sql::Right& right : tx.inspector().rights_to_install(database.store.home(), guarded)) {
    if (std::ranges::count(grants, right.statement) > 0) continue;
    grants.push_back(right.statement);
    if (!right.is_held) missing.push_back(right.statement);
  }
  if (is_due && !missing.empty()) {
    context.findings.warn(
        "privilege", "this role may not run `sexton install`",
        fmt::format("{}\nor have another role run the output of `sexton install --print`",
                    fmt::join(missing, "\n")));
  }
  if (guarded.empty()) return;
  for (const std::string& each : database.store.trigger_dialect().cautions(tx))
    context.findings.warn("server", each, "change that setting, or set `guards: false`");
}

}  // namespace

bool check_privileges(const CheckContext& context) {
  bool has_all = true;
  for (const sql::Table* table : context.reach.in_order) {
    has_all &= check_application_table(context, *table);
    check_sight(context, *table);
  }
  for (const sql::Table& table : context.database.catalog.tables) {
    if (!is_state(table) || table.schema != context.database.store.home()) continue;
    if (!table.is_view) has_all &= check_state_table(context, table);
    if (table.name != "sexton_tombstone" || !table.is_view) continue;
    has_all &= check_table(context, table, probes_of(context, table, false, false),
                           context.database.db->dialect().grant("SELECT", table));
  }
  return check_view(context) && has_all;
}

void check_installation(const CheckContext& context) {
  erasure::Database& database = context.database;
  // Retention may run with another config than the one that is installed.
  if (context.schema.entities().empty() && !database.config.orphans) return;
  const erasure::ResolvedConfig resolved_config(database, false);
  const erasure::DesiredSchema desired_schema(database, resolved_config.model);
  const std::string fix = "run `sexton install`";
  if (!database.is_installed()) {
    context.findings.warn("install", "Sexton is not installed here, so nothing can be erased yet",
                          fix);
    return check_rights(context, desired_schema, true);
  }
  const erasure::Drift drift(database, desired_schema);
  // A changed config is about to be installed, so drift is expected. With an unchanged config,
  // drift means that guards are missing.
  const bool is_error = desired_schema.graph == config::without_settings(database.control.graph) &&
                        !drift.missing.empty();
  for (const std::string& line : drift.lines) {
    const std::string message = "drift from the last install: " + line;
    is_error || line == drift.definer_fault ? context.findings.error("drift", message, fix)
                                            : context.findings.warn("drift", message, fix);
  }
  check_rights(context, desired_schema, !drift.lines.empty());
}

}  // namespace sexton::discovery
