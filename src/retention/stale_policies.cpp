#include "retention/stale_policies.h"

#include <fmt/core.h>

#include <algorithm>

#include "cascade/installation.h"
#include "config/snapshot.h"
#include "graph/names.h"
#include "graph/stale.h"

namespace sexton::retention {
namespace {

std::optional<Error> fault_of(const config::Policy& policy, const sql::Catalog& catalog) {
  try {
    const sql::Table& table = graph::find_table(catalog, policy.table, policy.place);
    graph::find_columns(table, policy.times, policy.place);
    for (const config::Assignment& each : policy.set)
      graph::find_column(table, each.column, policy.place);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

// Returns the installation whose config this is, if there is one.
std::optional<cascade::Installed> installation_of(const config::Config& config,
                                                  const sql::Catalog& catalog,
                                                  sql::Connection& db) {
  const std::optional<store::Store> store = store::find_store(catalog, db.dialect());
  if (!store) return std::nullopt;
  cascade::Installed installed = cascade::read_installed(db, catalog, *store);
  if (!config::installs_the_same(config, installed.control.graph)) return std::nullopt;
  return installed;
}

// A policy that deletes also keeps rows from the trees of others, so those that reach its table
// stop with it.
void remove_stale_policies(config::Config& config, const config::Config& installed,
                           const sql::Catalog& catalog, graph::StaleParts& parts,
                           StalePolicies& found) {
  const graph::Relations unnamed = graph::unnamed_tables(installed, catalog);
  std::erase_if(config.retention, [&](const config::Policy& policy) {
    const std::optional<Error> fault = fault_of(policy, catalog);
    const auto is_same = [&](const config::Policy& each) {
      return each.table.table.text == policy.table.table.text &&
             std::ranges::equal(each.times, policy.times, {}, &config::Name::text,
                                &config::Name::text) &&
             each.set.size() == policy.set.size();
    };
    if (!fault || std::ranges::none_of(installed.retention, is_same)) return false;
    const sql::Table* table = graph::look_for_table(catalog, policy.table);
    graph::StalePart& part = parts.emplace_back(graph::StalePart{*fault});
    if (policy.set.empty()) part.parents = table != nullptr ? graph::Relations{{table}} : unnamed;
    found.stopped.emplace(policy.name, *fault);
    return true;
  });
}

}  // namespace

StalePolicies set_aside_stale_parts(config::Config& config, const sql::Catalog& catalog,
                                    sql::Connection& db) {
  config::Config trial = config;
  const auto is_stale = [&](const config::Policy& each) {
    return fault_of(each, catalog).has_value();
  };
  if (graph::remove_stale_parts(trial, catalog, db, true).empty() &&
      std::ranges::none_of(config.retention, is_stale)) {
    return {};
  }
  const std::optional<cascade::Installed> installed = installation_of(config, catalog, db);
  graph::StaleParts parts = graph::remove_stale_parts(config, catalog, db, installed.has_value());
  StalePolicies found;
  if (installed) remove_stale_policies(config, installed->config, catalog, parts, found);
  const graph::Graph graph = graph::build(config, catalog, db.dialect());
  for (const config::Policy& policy : config.retention) {
    const sql::Table& table = graph::find_table(catalog, policy.table, policy.place);
    if (const graph::StalePart* part = graph::stale_part_in(parts, graph, {{&table}}))
      found.stopped.emplace(policy.name, part->error);
  }
  for (const graph::StalePart& part : parts)
    found.warnings.push_back(fmt::format("{}; correct the config", part.error.what()));
  return found;
}

}  // namespace sexton::retention
