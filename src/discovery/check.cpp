#include "discovery/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "archive/archive.h"
#include "cascade/plan/key_checks.h"
#include "cascade/plan/rehearsal.h"
#include "discovery/checks.h"
#include "erasure/archives/plan.h"
#include "erasure/mark_ambiguity.h"
#include "erasure/run.h"
#include "graph/assignments.h"
#include "graph/embedded_ids.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "graph/remote.h"
#include "graph/secrets.h"
#include "retention/job.h"
#include "retention/planning/advice.h"
#include "sql/inspector.h"
#include "targets/binding.h"

namespace sexton::discovery {
namespace {

void add_once(std::vector<Finding>& all, Finding finding) {
  if (std::ranges::count(all, finding.message, &Finding::message) == 0)
    all.push_back(std::move(finding));
}

// Resolving stops at the first wrong name, so each item is then tried alone.
void find_wrong_items(erasure::Database& database, Findings& findings) {
  const config::Config& whole = database.config;
  const auto resolve = [&](const config::Config& part) {
    return findings.attempt("config", [&] {
      graph::build(part, database.catalog, database.db->dialect());
      graph::entities_of(part, database.catalog);
    });
  };
  for (const config::TableOptions& each : whole.tables) resolve({.tables = {each}});
  for (const config::Entity& each : whole.entities)
    resolve({.entities = {each}, .tables = whole.tables});
  std::vector<config::Entity> with_tenants = whole.entities;
  std::erase_if(with_tenants, [](const config::Entity& each) { return !each.tenant; });
  for (const config::Link& each : whole.links)
    resolve({.entities = with_tenants, .tables = whole.tables, .links = {each}});
  for (const config::Policy& each : whole.retention) {
    findings.attempt("config",
                     [&] { graph::find_table(database.catalog, each.table, each.place); });
  }
}

void warn_of_index(const CheckContext& context, const graph::End& end, const std::string& reason) {
  const sql::Dialect& dialect = context.database.db->dialect();
  std::string fix = graph::index_for(dialect, end);
  if (fix.empty()) {
    fix = fmt::format("{} cannot index these elements; a table with a row for each can be indexed",
                      dialect.traits().name);
  }
  context.findings.warn("index",
                        fmt::format("{}{} has no index, so {}", graph::describe(end),
                                    graph::describe_embedding(end), reason),
                        std::move(fix));
}

void check_links(const CheckContext& context) {
  for (const graph::Link* link : context.reach.followed) {
    if (link->action == graph::Action::redact)
      context.findings.attempt("action", [&] { graph::check_fixed_values(*link); });
    if (!graph::can_look_up(link->from))
      warn_of_index(context, link->from, "each batch reads the whole table");
    if (link->action == graph::Action::restrict || graph::is_unique(link->to)) continue;
    context.findings.warn(
        "index",
        fmt::format("no index makes {} unique, so a row is blocked while another with its value "
                    "stays",
                    graph::describe(link->to)),
        "add a unique index, or link to the table's key");
  }
  for (const graph::Entity& entity : context.schema.entities()) {
    if (!graph::can_look_up(entity.key))
      warn_of_index(context, entity.key, "each batch reads the whole table");
  }
}

void check_file_targets(const CheckContext& context) {
  const erasure::Database& database = context.database;
  for (const targets::Binding& binding :
       targets::bind(database.config, database.catalog, database.db->dialect())) {
    const auto* files = std::get_if<config::Files>(&binding.target->kind);
    if (files == nullptr || binding.key.table().is_remote) continue;
    for (const config::Template& key : files->keys) {
      const std::set<std::string> names(key.columns().begin(), key.columns().end());
      const graph::End end = binding.end_of({names.begin(), names.end()});
      if (!graph::can_look_up(end))
        warn_of_index(context, end, "the search for other rows with a file reads the whole table");
    }
  }
}

void advise_grant(const CheckContext& context, const std::vector<std::string>& tables) {
  context.findings.checked_tables.insert(tables.begin(), tables.end());
  context.findings.speed_grant = context.database.db->dialect().grant_to_skip_key_checks();
}

// Plans the erasure as `erase` would, and has the database check each statement.
void check_erasure(const CheckContext& context, bool has_privileges) {
  erasure::Database& database = context.database;
  if (has_privileges) {
    database.read([&](sql::Transaction& tx) {
      erasure::expect_unambiguous(database.config, database.catalog, tx);
    });
  }
  erasure::ResolvedConfig resolved_config(database, false);
  for (const graph::Entity& entity : resolved_config.entities) {
    erasure::expect_on_erase(database, resolved_config.model, entity.name());
  }
  if (!has_privileges) return;
  archive::plan_archive(*database.db, database.config, database.catalog,
                        resolved_config.model.plan_builder, false, archive::Deleter::erasure);
  cascade::rehearse_statements(*database.db, resolved_config.model.plan, false);
  advise_grant(context, cascade::checked_for_lack_of_grant(resolved_config.model.plan));
}

void check_policy(const CheckContext& context, const config::Policy& config) {
  erasure::Database& database = context.database;
  const Instant now = sql::Transaction(*database.db, {.read_only = true}).inspector().now();
  const retention::Policy policy(*database.db, database.config, database.catalog, config, now);
  const graph::Graph no_links;
  const cascade::Plan plan =
      cascade::PlanBuilder(no_links, {{config.place, policy.relation(), sql::all_of({})}}, {},
                           database.db->dialect().traits())
          .finish();
  for (const retention::NeededIndex& need :
       retention::missing_indexes(plan, policy, plan.roots.front()))
    warn_of_index(context, need.index, need.reason);
}

void check_retention(const CheckContext& context, bool has_privileges) {
  const erasure::Database& database = context.database;
  if (database.config.retention.empty() || !has_privileges) return;
  for (const config::Policy& policy : database.config.retention) {
    context.findings.attempt("action", [&] { check_policy(context, policy); });
  }
  // A missing installation is reported by another check.
  const retention::Request request{.dry_run = database.config.stream.has_value()};
  context.findings.attempt("action", [&] {
    const retention::Job job(database.config, request, database.env);
    advise_grant(context, job.outline().checked_for_lack_of_grant);
  });
}

void check_database(erasure::Database& database, Findings& findings) {
  graph::Graph graph;
  std::optional<Schema> schema;
  findings.is_complete = findings.attempt("config", [&] {
    graph::add_remote_tables(database.config, database.catalog);
    graph = graph::build(database.config, database.catalog, database.db->dialect());
    schema.emplace(*database.db, database.catalog, database.config, graph);
  });
  if (!findings.is_complete) return find_wrong_items(database, findings);

  const Reach reach(database, *schema);
  const CheckContext context{database, *schema, reach, findings};
  if (reach.covered.empty()) {
    findings.warn("config", "the config covers no table, so there is nothing to check",
                  "add an entity, a link or a retention policy; `sexton init` proposes some");
  }
  check_gaps(context);
  check_links(context);
  check_tenants(context);
  findings.attempt("config", [&] { graph::check_secrets(database.config, database.catalog); });
  findings.attempt("action", [&] { check_file_targets(context); });
  const bool has_privileges = check_privileges(context);
  if (has_privileges) check_embedded_ids(context);
  check_retention(context, has_privileges);
  const bool can_plan = findings.attempt("action", [&] { check_erasure(context, has_privileges); });
  if (can_plan) findings.attempt("action", [&] { check_installation(context); });
  findings.attempt("stream", [&] { check_stream(context); });
  findings.attempt("source", [&] { check_sources(context); });
  findings.is_complete = has_privileges && can_plan;
}

}  // namespace

void Findings::error(std::string kind, std::string message, std::string fix) {
  add_once(all, {true, std::move(kind), std::move(message), std::move(fix)});
}

void Findings::warn(std::string kind, std::string message, std::string fix) {
  add_once(all, {false, std::move(kind), std::move(message), std::move(fix)});
}

bool Findings::attempt(const std::string& kind, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const sql::Failure& failure) {
    if (failure.cause() != sql::Cause::denied) throw;
    error("privilege", failure.what(),
          "give this role that right, on a database that is not read-only");
    return false;
  } catch (const Error& found) {
    if (found.kind() != ErrorKind::usage && found.kind() != ErrorKind::refused) throw;
    error(kind, found.what(),
          found.hint().empty() ? "change the config or the schema" : found.hint());
    return false;
  }
}

Findings check(const config::Config& config, const cascade::Env& env) {
  Findings findings;
  std::optional<erasure::Database> database;
  bool is_connected = false;
  cascade::Env scanned_link = env;
  scanned_link.connect = [&] {
    std::unique_ptr<sql::Connection> db = env.connect();
    is_connected = true;
    return db;
  };
  try {
    database.emplace(config, scanned_link);
  } catch (const sql::Failure& failure) {
    if (!is_connected || failure.cause() != sql::Cause::denied) throw;
    findings.error("privilege", fmt::format("cannot read Sexton's tables: {}", failure.what()),
                   "grant this role SELECT, INSERT, UPDATE and DELETE on the tables sexton_*");
    findings.is_complete = false;
    return findings;
  }
  check_database(*database, findings);
  std::ranges::stable_partition(findings.all, &Finding::is_error);
  return findings;
}

}  // namespace sexton::discovery
