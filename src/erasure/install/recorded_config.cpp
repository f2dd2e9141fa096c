#include "erasure/install/recorded_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "archive/run_folder.h"
#include "cascade/fence/lost_holds.h"
#include "cascade/installation.h"
#include "config/snapshot.h"
#include "graph/recorded_keys.h"
#include "graph/remote.h"

namespace sexton::erasure {
namespace {

std::vector<std::string> governed_schemas(const Database& database,
                                          const ResolvedConfig& resolved_config) {
  const graph::Relations roots = graph::roots_of(database.config, database.catalog);
  if (!roots.empty()) return graph::schemas_of(graph::touched_by(resolved_config.graph, roots));
  graph::Relations visible;
  for (const sql::Table& table : database.catalog.tables) {
    if (table.on_search_path && !table.name.starts_with("sexton_")) visible.push_back({&table});
  }
  return graph::schemas_of(visible);
}

}  // namespace

// Where a database is the only schema, a copy of it may have another name.
std::string recorded_config(const Database& database, const ResolvedConfig& resolved_config) {
  const bool has_schemas =
      !database.store.state_dialect().record_governed(database.store.home(), {}).empty();
  const auto schema_of = [&](const config::TableName& name) {
    const sql::Table* table = has_schemas ? graph::look_for_table(database.catalog, name) : nullptr;
    return table != nullptr ? std::optional(table->schema) : std::nullopt;
  };
  return with_followed_keys(config::snapshot_with_settings(database.config, schema_of), database,
                            resolved_config);
}

std::string with_followed_keys(const std::string& snapshot, const Database& database,
                               const ResolvedConfig& resolved_config) {
  graph::Relations roots;
  for (const graph::Entity& entity : resolved_config.entities) roots.push_back(entity.key.relation);
  const graph::Relations trees = graph::deleted_with(resolved_config.graph, roots);
  return graph::record_keys(
      snapshot, database.store.home(),
      graph::without_declared(graph::keys_into(trees, database.catalog), database.config,
                              database.catalog, database.db->dialect()));
}

std::vector<graph::Link> unreplaced_keys(const Database& database) {
  return graph::without_declared(
      graph::dropped_keys(database.control.graph, database.store.home(), database.catalog),
      database.config, database.catalog, database.db->dialect());
}

std::vector<sql::Sql> record_schemas(const Database& database,
                                     const ResolvedConfig& resolved_config) {
  return database.store.state_dialect().record_governed(
      database.store.home(), governed_schemas(database, resolved_config));
}

bool is_record_stale(const Database& database, const ResolvedConfig& resolved_config) {
  if (recorded_config(database, resolved_config) != database.control.graph) return true;
  if (record_schemas(database, resolved_config).empty()) return false;
  const auto recorded = database.catalog.governed.find(database.store.home());
  return recorded == database.catalog.governed.end() ||
         recorded->second != governed_schemas(database, resolved_config);
}

// A link whose table or column has gone protects nothing any more, so it need not stay.
void check_held_links(Database& database, const ResolvedConfig& resolved_config,
                      const store::Holds& holds, const std::vector<graph::Link>& dropped_keys) {
  if (holds.empty() || database.control.graph.empty()) return;
  const config::Config was =
      cascade::installed_config(database.store, database.control, database.catalog);
  graph::Graph before = resolved_config.graph;
  std::ranges::copy(dropped_keys, std::back_inserter(before.links));
  for (const config::Link& link : was.links) {
    config::Config one = was;
    one.links = {link};
    try {
      graph::add_remote_tables(one, database.catalog);
      before.links.push_back(
          graph::build(one, database.catalog, database.db->dialect()).links.at(0));
    } catch (const std::exception&) {
      continue;
    }
  }
  for (const graph::Entity& entity : resolved_config.entities) {
    const auto hold = std::ranges::find(holds, entity.name(), &store::Hold::entity_type);
    if (hold == holds.end()) continue;
    const graph::Relations tree = graph::deleted_with(before, {entity.key.relation});
    for (const graph::Link& link : before.links) {
      const auto still_leads = [&](const graph::Link& now) {
        return graph::same_link(link, now) ||
               (now.action == graph::Action::remove && now.when.empty() &&
                graph::same_columns(link.from, now.from) && graph::same_columns(link.to, now.to));
      };
      if (link.action != graph::Action::remove || !graph::is_among(tree, link.to.relation) ||
          std::ranges::any_of(resolved_config.graph.links, still_leads)) {
        continue;
      }
      const auto is_same = [&](const graph::Link& key) { return graph::same_link(link, key); };
      if (std::ranges::any_of(dropped_keys, is_same)) {
        throw Error(ErrorKind::refused,
                    fmt::format("{} would protect less: {}", hold->describe(),
                                graph::describe_dropped_key(link)),
                    "add that link; or release the hold, install, and add it again");
      }
      throw Error(ErrorKind::refused,
                  fmt::format("{} protects rows by the link from {}, which this config drops or "
                              "narrows",
                              hold->describe(), graph::describe(link.from)),
                  "keep the link; or release the hold, install, and add it again");
    }
  }
}

void check_held_rows(Database& database, const ResolvedConfig& resolved_config,
                     const std::set<std::string>& rekeyed) {
  if (!database.config.guards || database.control.graph.empty()) return;
  std::vector<graph::Entity> entities = resolved_config.entities;
  // A key that is never guarded goes on protecting its whole table after the install.
  std::erase_if(entities, [](const graph::Entity& each) { return each.key_changes_unseen; });
  database.read([&](sql::Transaction& tx) {
    cascade::note_unguarded_keys(tx, database.store, database.control, entities);
    for (graph::Entity& entity : entities) {
      entity.key_changes_unseen |= rekeyed.contains(entity.name());
      if (const auto lost = cascade::find_lost_hold(tx, database.store, entity))
        throw Error(ErrorKind::refused, *lost + " would protect nothing after this install");
    }
  });
}

std::vector<std::string> missed_archives(const Database& database) {
  const config::Config installed =
      cascade::installed_config(database.store, database.control, database.catalog);
  const auto table_of = [&](const config::TableName& name) {
    return graph::look_for_table(database.catalog, name);
  };
  std::vector<std::string> lines;
  for (const config::TableOptions& was : installed.tables) {
    if (!was.archive || table_of(was.table) == nullptr) continue;
    const auto is_same = [&](const config::TableOptions& now) {
      if (!now.archive || table_of(now.table) != table_of(was.table)) return false;
      if (now.archive->on_erase != config::OnErase::remove) return true;
      if (now.archive->table)
        return was.archive->table && table_of(*now.archive->table) == table_of(*was.archive->table);
      return was.archive->dir &&
             (*was.archive->dir / "") == (*now.archive->dir / "").lexically_normal();
    };
    if (std::ranges::none_of(database.config.tables, is_same)) {
      lines.push_back(fmt::format("the archive of {} was {}", was.table.table.text,
                                  was.archive->dir
                                      ? "the folder " + was.archive->dir->string()
                                      : "the table " + was.archive->table->table.text));
    }
  }
  return lines;
}

void create_archive_folders(const config::Config& config) {
  const auto is_removed = [](const config::TableOptions& options) {
    return options.archive && options.archive->on_erase == config::OnErase::remove;
  };
  if (std::ranges::none_of(config.tables, is_removed)) return;
  for (const config::TableOptions& options : config.tables) {
    if (options.archive && options.archive->dir && !std::filesystem::exists(*options.archive->dir))
      archive::create_folder(*options.archive->dir);
  }
}

}  // namespace sexton::erasure
