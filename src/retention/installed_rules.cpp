#include "retention/installed_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"
#include "cascade/installation.h"
#include "config/snapshot.h"
#include "graph/names.h"
#include "graph/reach.h"
#include "graph/stale.h"
#include "sql/inspector.h"

namespace sexton::retention {
namespace {

class RuleMerger {
 public:
  RuleMerger(config::Config& config, const sql::Catalog& catalog, config::Config installed)
      : config_(config), catalog_(catalog), installed_(std::move(installed)) {}

  void add_links() {
    for (const config::Entity& entity : installed_.entities) {
      if (std::ranges::count(config_.entities, entity.name, &config::Entity::name) == 0 &&
          (!entity.table || table_of(*entity.table) != nullptr)) {
        config_.entities.push_back(entity);
      }
    }
    const std::vector<config::Link> own = config_.links;
    for (const config::Link& link : installed_.links) {
      const auto has_same_ends = [&](const config::Link& other) {
        const auto is_same = [](const config::Name& a, const config::Name& b) {
          return equal_ignoring_case(a.text, b.text);
        };
        return table_of(link.from) == table_of(other.from) && link.entity == other.entity &&
               link.embedding == other.embedding &&
               std::ranges::equal(link.from.columns, other.from.columns, is_same) &&
               (!link.to || table_of(*link.to) == table_of(*other.to));
      };
      const bool is_dropped =
          table_of(link.from) == nullptr || (link.to && table_of(*link.to) == nullptr);
      if (!is_dropped && std::ranges::none_of(own, has_same_ends)) config_.links.push_back(link);
    }
    for (const config::TableOptions& options : installed_.tables) {
      if (options.key.empty() || table_of(options.table) == nullptr) continue;
      config::TableOptions& merged = options_for(options);
      if (merged.key.empty()) merged.key = options.key;
    }
  }

  void add_policies_and_archives(const graph::Relations& touched) {
    for (const config::Policy& policy : installed_.retention) {
      const auto replaces = [&](const config::Policy& own) {
        return own.name == policy.name && table_of(own.table) == table_of(policy.table);
      };
      if (!policy.set.empty() || !is_among(touched, policy.table) ||
          std::ranges::any_of(config_.retention, replaces))
        continue;
      config_.retention.push_back(policy);
      config_.retention.back().name += " (installed)";
    }
    for (const config::TableOptions& options : installed_.tables) {
      if (!options.archive || !is_among(touched, options.table)) continue;
      config::TableOptions& merged = options_for(options);
      if (merged.archive) continue;
      merged.archive = options.archive;
      if (options.archive->dir) check_folder(*options.archive->dir, options.place);
    }
  }

  bool is_among(const graph::Relations& relations, const config::TableName& name) const {
    const sql::Table* table = table_of(name);
    return table != nullptr && graph::is_among(relations, {table});
  }

 private:
  // The archive's own folder is made by the first run that needs it.
  static void check_folder(const std::filesystem::path& dir, const Place& place) {
    const std::filesystem::path parent = (dir / "").parent_path().parent_path();
    std::error_code error;
    if (std::filesystem::is_directory(parent, error)) return;
    throw place.error(
        fmt::format("it archives rows to {}, which is not on this machine", dir.string()),
        "run this where that folder is, or name a config with -c");
  }

  const sql::Table* table_of(const config::TableName& name) const {
    return graph::look_for_table(catalog_, name);
  }

  config::TableOptions& options_for(const config::TableOptions& installed) {
    for (config::TableOptions& own : config_.tables) {
      if (table_of(own.table) == table_of(installed.table)) return own;
    }
    config_.tables.push_back({.place = installed.place, .table = installed.table});
    return config_.tables.back();
  }

  config::Config& config_;
  const sql::Catalog& catalog_;
  config::Config installed_;
};

}  // namespace

void add_installed_rules(config::Config& config, const config::Policy& policy,
                         sql::Connection& db) {
  sql::Catalog catalog = sql::Transaction(db, {.read_only = true}).inspector().catalog();
  const sql::Table& root = graph::find_table(catalog, policy.table, policy.place);
  for (const store::Store& store : store::find_stores(catalog, db.dialect(), {root.schema})) {
    const cascade::Installed installed = cascade::read_installed(db, catalog, store);
    RuleMerger merger(config, catalog, installed.config);
    merger.add_links();
    config::Config usable = config;
    graph::remove_stale_parts(usable, catalog, db, false);
    const graph::Relations touched =
        graph::touched_by(graph::build(usable, catalog, db.dialect()), {{&root}});
    merger.add_policies_and_archives(touched);
    for (const config::TableName& name : config::targeted_in(installed.control.graph)) {
      if (config.targets || !merger.is_among(touched, name)) continue;
      throw Error(
          ErrorKind::usage,
          fmt::format("the installed config has a target for {}, which would never be notified of "
                      "these rows",
                      name.table.text),
          "name that config with -c");
    }
  }
}

}  // namespace sexton::retention
