#include "erasure/archives/restore_exclusions.h"

#include <algorithm>
#include <utility>

#include "archive/run_folder.h"
#include "cascade/installation.h"
#include "erasure/archives/search.h"
#include "erasure/named_entities.h"
#include "graph/entity_key.h"
#include "graph/reach.h"
#include "graph/remote.h"
#include "store/deletion_queries.h"
#include "store/requests.h"

namespace sexton::erasure {
namespace {

constexpr std::int64_t deletions_read_at_once = 2000;

config::Config config_of_links(Database& database, const std::optional<store::Store>& store) {
  store::Control control;
  if (store)
    database.read([&](sql::Transaction& tx) { control = store::read_control(tx, *store); });
  config::Config config = control.graph.empty()
                              ? database.config
                              : cascade::installed_config(*store, control, database.catalog);
  graph::add_remote_tables(config, database.catalog);
  return config;
}

std::set<const sql::Table*> families_in(const std::vector<archive::Manifest>& runs,
                                        const sql::Catalog& catalog) {
  std::set<const sql::Table*> families;
  for (const archive::Manifest& run : runs) {
    for (const archive::BatchFile& batch : run.batches) {
      for (const archive::Section& section : batch.sections) {
        if (const sql::Table* table = archive::table_of(catalog, section))
          families.insert(&table->family());
      }
    }
  }
  return families;
}

}  // namespace

class RestoreExclusions::Search {
 public:
  Search(Database& database, const std::optional<store::Store>& store,
         const std::vector<archive::Manifest>& runs)
      : database_(database),
        config_(config_of_links(database, store)),
        graph_(graph::build(config_, database.catalog, database.db->dialect())),
        entities_(graph::entities_of(config_, database.catalog)),
        run_control_(database.env, {}),
        paged_reader_(*database.db, run_control_),
        index_(paged_reader_, database.catalog, graph_, entities_,
               with_ancestors(graph_, families_in(runs, database.catalog)), false),
        ownership_(paged_reader_, index_, graph_, policy_tables(config_, database.catalog),
                   archive::Ownership::Purpose::restore) {}

  // A row's parent can be in a run that is not being restored, or in another archive. Returns what
  // kept any of those from being read.
  std::vector<std::string> read_archives(const archive::Path& path,
                                         const std::vector<archive::Manifest>& runs) {
    for (const archive::Manifest& run : runs) index_.add_run({.dir = path}, run);
    std::vector<std::string> failures;
    const auto attempt = [&](const std::function<void()>& work) {
      const auto failure = archive_failure(work);
      if (failure)
        failures.push_back(
            "rows that are an erased entity's only through another archive may come back: " +
            *failure);
    };
    std::set<archive::Path> dirs{path};
    std::set<const sql::Table*> with_history;
    for (const config::Config* config : {&database_.config, &config_}) {
      attempt([&] {
        for (const archive::ArchivedTable& table :
             archive::archived_tables(*config, database_.catalog, graph_)) {
          const archive::Destination& to = table.destinations.front();
          if (to.history == nullptr && std::filesystem::exists(to.dir))
            dirs.insert(archive::archive_of(to.dir));
          if (to.history != nullptr && with_history.insert(table.family).second)
            index_.add_history(to, *table.family);
        }
      });
    }
    for (const archive::Path& dir : dirs) {
      std::vector<archive::Path> folders;
      attempt([&] { folders = archive::run_folders(dir); });
      for (const archive::Path& folder : folders) {
        attempt([&] {
          const std::optional<archive::Manifest> run = archive::read_run(folder);
          if (run && run->engine == runs.front().engine) index_.add_run({.dir = dir}, *run);
        });
      }
    }
    paged_reader_.rest();
    return failures;
  }

  // Reads requests, tombstones and history in the order in which a deletion moves through them, so
  // that none is missed.
  void read_deletions(const store::Store& store) {
    add_requests(store);
    for (const bool is_history : {false, true}) {
      for (std::int64_t last = 0;;) {
        store::Tombstones tombstones;
        paged_reader_.look([&](sql::Transaction& tx) {
          tombstones = store::find_unrestored(tx, store, is_history, last, deletions_read_at_once);
        });
        if (tombstones.empty()) break;
        last = tombstones.back().id;
        if (is_history) take_expired(tombstones);
        add_deletions(paged_reader_, store, entities_, tombstones, false, ownership_);
      }
    }
  }

  void trace() {
    ownership_.trace();
    paged_reader_.rest();
  }

  archive::Edits edits_of(const archive::BatchFile& batch) {
    std::set<std::size_t> all;
    for (std::size_t source = 0; source < index_.sources.size(); ++source) all.insert(source);
    archive::Edits edits = ownership_.edits_of(batch, all);
    paged_reader_.rest();
    return edits;
  }

  archive::Ownership& ownership() { return ownership_; }

 private:
  void add_requests(const store::Store& store) {
    for (const graph::Entity& entity : entities_) {
      for (std::int64_t last = 0;;) {
        std::vector<store::Request> requests;
        paged_reader_.look([&](sql::Transaction& tx) {
          requests =
              store::unread_requests_after(tx, store, entity.name(), last, deletions_read_at_once);
        });
        if (requests.empty()) break;
        store::ErasedKeys keys;
        for (const store::Request& request : requests) {
          last = request.id;
          const std::string id = qualify(request.intent.tenant_id, request.entity_id);
          if (fault_in(entity, id)) continue;
          sql::Rows key(entity.key.columns.size());
          graph::add_key(entity, id, key);
          keys.push_back({.deletion = -last,
                          .target = graph::point_id(entity.key),
                          .key = key.fingerprint(0, 0, key.width()),
                          .is_pending = true});
        }
        ownership_.add_erased(keys);
      }
    }
  }

  // An entity that retention deleted was not erased. Once its ID is unguarded it can come back from
  // an archive, with its rows; they stay out only if it is in none.
  void take_expired(store::Tombstones& tombstones) {
    const auto is_expired = [](const store::Tombstone& tombstone) {
      return tombstone.source == store::Source::expiry;
    };
    store::ErasedKeys keys;
    for (const store::Tombstone& tombstone : tombstones) {
      const auto entity = std::ranges::find(entities_, tombstone.entity_type, &graph::Entity::name);
      if (!is_expired(tombstone) || entity == entities_.end()) continue;
      keys.push_back(
          {tombstone.id, graph::point_id(entity->key), tombstone.key, true, tombstone.changed_at});
    }
    ownership_.add_erased(keys);
    std::erase_if(tombstones, is_expired);
  }

  Database& database_;
  const config::Config config_;
  graph::Graph graph_;
  std::vector<graph::Entity> entities_;
  cascade::RunControl run_control_;
  cascade::PagedReader paged_reader_;
  archive::ArchiveIndex index_;
  archive::Ownership ownership_;
};

RestoreExclusions::RestoreExclusions(Database& database, std::filesystem::path archive,
                                     const std::vector<archive::Manifest>& runs)
    : database_(database), archive_(std::move(archive)), runs_(runs) {
  graph::Relations tables;
  for (const sql::Table* family : families_in(runs, database.catalog)) tables.push_back({family});
  const store::Names schemas = graph::schemas_of(tables);
  const std::vector<store::Store> stores =
      store::find_stores(database.catalog, database.db->dialect(), schemas, database.own_store());
  if (const auto hidden =
          cascade::find_hidden_installation(*database.db, stores, schemas, "erased entities")) {
    throw Error(*hidden);
  }
  for (const store::Store& store : stores) installations_.push_back({store});
  if (installations_.empty()) installations_.emplace_back();
}

RestoreExclusions::~RestoreExclusions() = default;

RestoreExclusions::Search& RestoreExclusions::search(Installation& installation) {
  if (!installation.search) {
    installation.search = std::make_unique<Search>(database_, installation.store, runs_);
    warnings = installation.search->read_archives(archive_, runs_);
  }
  return *installation.search;
}

archive::Edits RestoreExclusions::edits_of(const archive::BatchFile& batch) {
  archive::Edits edits;
  for (const Installation& each : installations_) {
    if (!each.search) continue;
    for (auto& [line, edit] : each.search->edits_of(batch)) {
      if (!edits.contains(line) || edit.kind == archive::Edit::Kind::erased)
        edits[line] = std::move(edit);
    }
  }
  return edits;
}

void RestoreExclusions::add_conflict(const archive::BatchFile& batch, std::int64_t line) {
  search(installations_.front()).ownership().add_superseded(batch, line);
  has_new_conflicts_ = true;
}

bool RestoreExclusions::refresh() {
  bool has_news = std::exchange(has_new_conflicts_, false);
  try {
    for (Installation& each : installations_) {
      std::string version;
      if (each.store) {
        database_.read([&](auto& tx) { version = store::deletions_version(tx, *each.store); });
      }
      const bool has_new_deletions = std::exchange(each.version, version) != version;
      if (has_new_deletions) search(each).read_deletions(*each.store);
      has_news |= has_new_deletions;
      if (has_news && each.search) each.search->trace();
    }
  } catch (const cascade::Halted&) {
    throw Error(ErrorKind::failed, "stopped while looking for the rows of erased entities",
                "run this again; no row comes back twice");
  }
  return has_news;
}

}  // namespace sexton::erasure
