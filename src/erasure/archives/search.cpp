#include "erasure/archives/search.h"

#include <algorithm>

#include "archive/run_folder.h"
#include "erasure/remaining_rows.h"
#include "graph/reach.h"

namespace sexton::erasure {

void add_deletions(cascade::PagedReader& paged_reader, const store::Store& store,
                   const std::vector<graph::Entity>& entities, const store::Tombstones& tombstones,
                   bool ids_are_unguarded, archive::Ownership& ownership) {
  std::map<std::int64_t, const store::Tombstone*> by_id;
  for (const store::Tombstone& tombstone : tombstones) by_id[tombstone.id] = &tombstone;
  const auto add = [&](store::ErasedKeys keys) {
    for (store::ErasedKey& key : keys) {
      const store::Tombstone& tombstone = *by_id.at(key.deletion);
      const bool is_purged = tombstone.status == store::Status::purged;
      key.is_pending = !is_purged && tombstone.status != store::Status::confirmed;
      if (is_purged || (ids_are_unguarded && !key.is_pending)) key.purged_at = tombstone.changed_at;
    }
    ownership.add_erased(keys);
  };
  store::ErasedKeys roots;
  for (const store::Tombstone& tombstone : tombstones) {
    const auto entity = std::ranges::find(entities, tombstone.entity_type, &graph::Entity::name);
    if (entity != entities.end())
      roots.push_back({tombstone.id, graph::point_id(entity->key), tombstone.key});
  }
  add(std::move(roots));
  for_each_page(paged_reader, store, store::ids_of(tombstones), [&](const store::Claims& claims) {
    store::ErasedKeys keys;
    for (const store::Claim& claim : claims) {
      if (claim.is_root && !claim.is_redacted()) continue;
      keys.push_back({claim.deletion, claim.target, claim.key});
      keys.back().is_redacted = claim.is_redacted();
    }
    add(std::move(keys));
  });
  for (store::ErasedKeyReader reader(store, store::ids_of(tombstones));;) {
    store::ErasedKeys keys;
    paged_reader.look([&](sql::Transaction& tx) { keys = reader.next(tx); });
    if (keys.empty()) return;
    add(std::move(keys));
  }
}

std::set<const sql::Table*> policy_tables(const config::Config& config,
                                          const sql::Catalog& catalog) {
  std::set<const sql::Table*> tables;
  for (const config::Policy& policy : config.retention) {
    const sql::Table* table = graph::look_for_table(catalog, policy.table);
    if (table != nullptr && policy.set.empty()) tables.insert(&table->family());
  }
  return tables;
}

std::set<const sql::Table*> with_ancestors(const graph::Graph& graph,
                                           std::set<const sql::Table*> families) {
  for (std::size_t before = 0; before < families.size();) {
    before = families.size();
    for (const graph::Link& link : graph.links) {
      const sql::Table* from = &link.from.table().family();
      const sql::Table* to = &link.to.table().family();
      if (families.contains(from)) families.insert(to);
      if (link.collect && families.contains(to)) families.insert(from);
    }
  }
  return families;
}

ArchiveSearch::ArchiveSearch(Run& run, std::set<const sql::Table*> removed)
    : paged_reader(*run.database.db, run.run_control()),
      index(paged_reader, run.database.catalog, *run.model().plan.graph, run.entities(),
            with_ancestors(*run.model().plan.graph, removed), true),
      ownership(paged_reader, index, *run.model().plan.graph,
                policy_tables(run.database.config, run.database.catalog),
                archive::Ownership::Purpose::removal),
      run_(run),
      removed_(std::move(removed)) {
  const graph::Graph& graph = *run.model().plan.graph;
  const std::set<const sql::Table*> families = with_ancestors(graph, removed_);
  tables_ = archive::archived_tables(run.database.config, run.database.catalog, graph);
  std::erase_if(tables_, [&](const auto& each) { return !families.contains(each.family); });
  std::set<archive::Path> seen;
  for (const archive::ArchivedTable& table : tables_) {
    for (const archive::Destination& to : table.destinations) {
      if (to.history != nullptr) continue;
      std::error_code unreadable;
      const archive::Path real = std::filesystem::weakly_canonical(to.dir, unreadable);
      if (seen.insert((unreadable ? to.dir : real) / "").second) folders_.push_back(to);
    }
  }
}

void ArchiveSearch::run(const store::Tombstones& tombstones) {
  const std::string& engine = paged_reader.dialect().traits().name;
  for (const archive::Destination& folder : folders_) {
    for (archive::Manifest& run : archive::find_runs(folder.dir)) {
      if (run.engine != engine) {
        index.unseen.insert(run.folder.string() + ", whose rows are from " + run.engine);
        continue;
      }
      index.add_run(folder, run);
      runs.push_back(std::move(run));
    }
  }
  for (const archive::ArchivedTable& table : tables_) {
    const archive::Destination& own = table.destinations.front();
    if (own.history != nullptr) index.add_history(own, *table.family);
  }
  for (std::size_t source = 0; source < index.sources.size(); ++source) {
    if (removed_.contains(index.sources[source].family)) sources.insert(source);
  }
  add_deletions(paged_reader, run_.store(), run_.entities(), tombstones,
                !run_.database.config.guards, ownership);
  ownership.trace();
  paged_reader.rest();
}

std::optional<std::string> archive_failure(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return error.what();
  } catch (const std::filesystem::filesystem_error& error) {
    return "cannot use " + error.path1().string() + ": " + error.code().message();
  }
}

}  // namespace sexton::erasure
