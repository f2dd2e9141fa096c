#include "erasure/archives/removal.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "archive/rewrite.h"
#include "archive/run_folder.h"
#include "archive/traceability.h"
#include "base/ids.h"
#include "cascade/plan/statements.h"
#include "erasure/archives/plan.h"
#include "erasure/archives/search.h"
#include "erasure/purge.h"
#include "erasure/remaining_rows.h"
#include "graph/entity_key.h"

namespace sexton::erasure {
namespace {

// By deletion.
using Causes = std::map<std::int64_t, std::string>;

// A changed row can get a new address, so each link that changes it can take a pass of its own.
constexpr int most_removal_passes = 5;

Causes lacking_on_erase(const Run& run, const store::Tombstones& tombstones) {
  std::map<std::string, std::optional<Error>> by_type;
  Causes causes;
  for (const store::Tombstone& tombstone : tombstones) {
    const auto [entry, is_new] = by_type.try_emplace(tombstone.entity_type);
    if (is_new) entry->second = missing_on_erase(run.database, run.model(), tombstone.entity_type);
    if (entry->second)
      causes[tombstone.id] = fmt::format("{}; {}", entry->second->what(), entry->second->hint());
  }
  return causes;
}

bool has_archives(const config::Config& config) {
  return std::ranges::any_of(config.tables,
                             [](const auto& each) { return each.archive.has_value(); });
}

// One search of the archives, and the changes that follow from it.
class RemovalPass {
 public:
  RemovalPass(Run& run, const std::set<const sql::Table*>& removed)
      : run_(run), search_(run, removed) {}

  // Returns the folder that another run is using, if that does not end soon.
  std::optional<std::string> lock_folders() {
    for (const archive::Destination& folder : search_.folders()) {
      if (!std::filesystem::exists(folder.dir)) {
        throw Error(
            ErrorKind::failed,
            folder.describe() + " is missing; mount it, or create it if it never held a row");
      }
      bool is_ours = try_to_lock(folder.dir);
      run_.run_control().retry_while_locked([&] { return !is_ours; },
                                            [&] {
                                              locks_.pop_back();
                                              is_ours = try_to_lock(folder.dir);
                                            });
      if (!is_ours) return folder.describe();
    }
    return std::nullopt;
  }

  // Returns false if rows of a history table changed meanwhile, so that another pass is needed.
  bool run(const store::Tombstones& tombstones, Causes& causes) {
    store::Holds holds;
    run_.database.read([&](sql::Transaction& tx) {
      holds_seen_ = store::holds_version(tx, run_.store());
      holds = store::all_holds(tx, run_.store());
    });
    const std::map<std::int64_t, std::string> tenants = read_tenants_for(tombstones);
    search_.run(tombstones);
    for (const auto& [deletion, source] :
         search_.ownership.of_other_tenants(search_.sources, tenants)) {
      causes[deletion] = fmt::format(
          "it would take a row of {} in {} that names another tenant; its rows there must be "
          "deleted by hand",
          source->family->label, source->destination.describe());
    }
    for (const auto& [deletion, source] : search_.ownership.in_doubt()) {
      causes[deletion] = fmt::format(
          "rows of {} in {} refer to a key that both its row and another's have had, so Sexton "
          "cannot tell whose they are; delete its rows there by hand",
          source->family->label, source->destination.describe());
    }
    if (!holds.empty()) {
      note_held(holds, causes);
      note_perhaps_held(tombstones, causes);
    }
    search_.paged_reader.rest();
    for (const auto& [deletion, cause] : causes) search_.ownership.drop(deletion);
    // Once a parent has gone, only its stored key leads to its dependents.
    search_.ownership.for_each_key(search_.sources, [&](const store::ErasedKeys& keys) {
      fenced([&](sql::Transaction& tx) { store::save_erased_keys(tx, run_.store(), keys); });
    });
    for (const archive::Manifest& run : search_.runs) rewrite(run);
    change_history_tables();
    return is_complete_;
  }

  const std::set<std::string>& unseen() const { return search_.index.unseen; }

 private:
  bool try_to_lock(const archive::Path& dir) {
    if (!locks_
             .emplace_back(archive::archive_of(dir), archive::FileLock::Mode::exclusive,
                           std::try_to_lock)
             .is_held())
      return false;
    return std::ranges::all_of(archive::run_folders(dir), archive::recover_run);
  }

  // Returns the tenants to check, by deletion. If there are any, the search reads those of the
  // rows.
  std::map<std::int64_t, std::string> read_tenants_for(const store::Tombstones& tombstones) {
    std::map<std::int64_t, std::string> tenants;
    for (const store::Tombstone& tombstone : tombstones) {
      if (auto tenant = run_.model().tenant_to_check(tombstone)) tenants[tombstone.id] = *tenant;
    }
    for (const cascade::Family& family : run_.model().plan.families) {
      if (!tenants.empty() && family.tenant != nullptr)
        search_.index.tenant_columns[family.table] = family.tenant->name;
    }
    return tenants;
  }

  // Runs a batch, or halts if the holds have changed since the search.
  void fenced(const std::function<void(sql::Transaction&)>& work) {
    run_.batch([&](sql::Transaction& tx) {
      if (store::holds_version(tx, run_.store()) != holds_seen_)
        throw cascade::Halted(cascade::Halt::outdated);
      work(tx);
      return Counts();
    });
  }

  void note_held(const store::Holds& holds, Causes& causes) {
    std::map<std::int64_t, sql::Rows> held_keys;
    for (const auto& [id, key] : search_.index.referred) {
      for (const store::Hold& hold : holds) {
        if (key.entity == nullptr || key.entity->name() != hold.entity_type) continue;
        sql::Rows& keys = held_keys.try_emplace(id, key.end.columns.size()).first->second;
        graph::add_key(*key.entity, hold.entity_id, keys);
      }
    }
    std::set<const cascade::KeepRule*> keep_rules;
    for (const cascade::Node& node : run_.model().plan.nodes) {
      keep_rules.insert(node.keep_rules.begin(), node.keep_rules.end());
    }
    for (const auto& [deletion, source] : search_.ownership.held(
             search_.sources, held_keys, {keep_rules.begin(), keep_rules.end()})) {
      causes[deletion] = fmt::format("a legal hold protects a row of {} in {}",
                                     source->family->label, source->destination.describe());
    }
  }

  // A key that can pass from one parent to another may have been a held entity's when the row was
  // archived.
  void note_perhaps_held(const store::Tombstones& tombstones, Causes& causes) {
    for (const archive::WeakLink& weak : archive::find_weak_links(
             run_.database.config, run_.database.catalog, *run_.model().plan.graph)) {
      const graph::End& parent = weak.link->to;
      const bool is_stable = parent.columns == graph::key_of(parent.table(), run_.database.config,
                                                             run_.database.catalog) &&
                             !parent.table().reuses_ids;
      if (is_stable || !weak.is_only_way) continue;
      for (const std::size_t source : search_.sources) {
        if (search_.index.sources[source].family != weak.archived ||
            search_.ownership.counts_in(source).affected == 0) {
          continue;
        }
        for (const store::Tombstone& tombstone : tombstones) {
          causes.try_emplace(tombstone.id,
                             fmt::format("archived rows of {} refer to {}, which a held entity may "
                                         "have had before; they stay while any legal hold stands",
                                         weak.archived->label, graph::describe(parent)));
        }
      }
    }
  }

  void rewrite(const archive::Manifest& run) {
    archive::RunRewrite rewrite(run.folder);
    for (const archive::BatchFile& batch : run.batches) {
      const archive::Edits edits = search_.ownership.edits_of(batch, search_.sources);
      search_.paged_reader.rest();
      if (!edits.empty()) run_.run_control().insist([&] { rewrite.stage(batch, edits); });
    }
    if (!rewrite.is_empty()) fenced([&](sql::Transaction& /*tx*/) { rewrite.commit(); });
  }

  // One history table may refer to another, so a table that refuses is tried again after the rest.
  void change_history_tables() {
    std::vector<std::size_t> left;
    for (const std::size_t source : search_.sources) {
      if (search_.index.sources[source].destination.history != nullptr) left.push_back(source);
    }
    while (std::erase_if(left, [&](std::size_t source) { return try_to_change(source); }) > 0)
      continue;
    if (left.empty()) return;
    throw Error(ErrorKind::failed,
                fmt::format("a constraint or trigger refuses to remove or redact rows of {}",
                            search_.index.sources[left.front()].destination.describe()));
  }

  bool try_to_change(std::size_t source) {
    try {
      search_.ownership.for_each_in_history(
          source, [&](const graph::Link* link, const sql::Rows& identities,
                      const std::set<std::string>& digests, const sql::Rows& gone) {
            fenced([&](sql::Transaction& tx) {
              change_history(tx, search_.index.sources[source], link, identities, digests, gone);
            });
          });
      return true;
    } catch (const sql::Failure& failure) {
      if (failure.is_refusal()) return false;
      throw;
    }
  }

  // An address can have passed to another row since the search, so each row is read again.
  void change_history(sql::Transaction& tx, const archive::RowSource& source,
                      const graph::Link* link, const sql::Rows& identities,
                      const std::set<std::string>& digests, const sql::Rows& gone) {
    const sql::Dialect& dialect = tx.dialect();
    const sql::Relation table{source.destination.history};
    const auto unchanged = [&] {
      const sql::Rows rows = tx.query(
          cascade::statements::select(dialect, sql::match_own(table, source.identity, identities),
                                      source.columns, {}, sql::Lock::none));
      sql::Rows found(identities.width());
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (digests.contains(sha256(rows.fingerprint(row, 0, rows.width()))))
          found.add(rows, row, 0, found.width());
      }
      return found;
    };
    const sql::Rows rows = unchanged();
    is_complete_ &= rows.size() >= identities.size();
    if (rows.empty()) return;
    if (link == nullptr) {
      tx.execute(dialect.remove(
          table, cascade::statements::among(dialect, table, source.identity, rows), 0));
    } else {
      graph::Link in_history = *link;
      in_history.from.relation = table;
      tx.execute(cascade::statements::update(dialect, {&in_history}, source.identity, rows,
                                             {{&in_history, gone}}));
    }
    // A trigger or rule can skip rows with no error.
    is_complete_ &= link == nullptr && unchanged().empty();
  }

  Run& run_;
  ArchiveSearch search_;
  std::list<archive::FileLock> locks_;
  std::string holds_seen_;
  bool is_complete_ = true;
};

// What the archives that some deletions reach ask of a purge.
struct ArchiveWork {
  std::set<const sql::Table*> removed;
  store::Ids points_kept;       // that rows in folders with `keep` can refer to
  store::Tombstones to_remove;  // the deletions that reach `removed`
};

ArchiveWork work_for(const Run& run, const store::Tombstones& tombstones) {
  const Model& model = run.model();
  ArchiveWork work;
  std::map<std::string, bool> removes;  // by entity type
  for (const store::Tombstone& tombstone : tombstones) {
    const auto [entry, is_new] = removes.try_emplace(tombstone.entity_type, false);
    const ClaimPoint* entity = model.point_of(tombstone.entity_type);
    for (const ArchivedTable& table : is_new&& entity != nullptr
                                          ? archives_reached(run.database, model, *entity)
                                          : ArchivedTables()) {
      entry->second |= table.is_removed();
      if (table.is_removed()) work.removed.insert(table.family);
    }
    if (entry->second) work.to_remove.push_back(tombstone);
  }
  std::set<const sql::Table*> kept;
  for (const ArchivedTable& table :
       archive::archived_tables(run.database.config, run.database.catalog, *model.plan.graph)) {
    if (!table.is_removed() && table.destinations.front().history == nullptr)
      kept.insert(table.family);
  }
  for (const graph::Link& link : model.plan.graph->links) {
    if (kept.contains(&link.from.table().family()))
      work.points_kept.push_back(graph::point_id(link.to));
  }
  return work;
}

// Stores the claimed keys, since claims end with the tombstone or when a new row takes the key.
void store_claimed_keys(Run& run, const store::Ids& deletions, const store::Ids& points) {
  if (points.empty()) return;
  cascade::PagedReader paged_reader(*run.database.db, run.run_control());
  for_each_page(paged_reader, run.store(), deletions, [&](const store::Claims& claims) {
    store::ErasedKeys keys;
    for (const store::Claim& claim : claims) {
      if (claim.is_root || std::ranges::count(points, claim.target) == 0) continue;
      keys.push_back({claim.deletion, claim.target, claim.key});
    }
    paged_reader.rest();
    if (keys.empty()) return;
    run.batch([&](sql::Transaction& tx) {
      store::save_erased_keys(tx, run.store(), keys);
      return Counts();
    });
  });
}

// Returns the folder to wait for, if any. Notes in `causes` the deletions that cannot be finished.
std::optional<std::string> remove_rows(Run& run, const ArchiveWork& work, Causes& causes) {
  run.run_control().set_activity("removing rows from archives");
  std::optional<std::string> busy;
  const std::optional<std::string> failure = archive_failure([&] {
    for (int passes = 0; passes < most_removal_passes; ++passes) {
      RemovalPass pass(run, work.removed);
      busy = pass.lock_folders();
      if (busy) return;
      if (!pass.run(work.to_remove, causes)) continue;
      for (const std::string& each : pass.unseen())
        run.summary.warnings.push_back("could not search " + each);
      return;
    }
    throw Error(ErrorKind::failed, "a trigger or rule keeps rows of a history table as they are");
  });
  for (const store::Tombstone& tombstone : failure ? work.to_remove : store::Tombstones()) {
    causes.try_emplace(tombstone.id, "its archived rows cannot be removed: " + *failure);
  }
  return busy;
}

// Leaves in `tombstones` those that are done. Returns why some cannot be.
Causes finish_in_archives(Run& run, store::Tombstones& tombstones) {
  Causes causes = lacking_on_erase(run, tombstones);
  const auto is_blocked = [&](const store::Tombstone& tombstone) {
    return causes.contains(tombstone.id);
  };
  std::erase_if(tombstones, is_blocked);
  ArchiveWork work = work_for(run, tombstones);
  store_claimed_keys(run, store::ids_of(tombstones), work.points_kept);
  if (work.to_remove.empty()) return causes;
  if (const auto busy = remove_rows(run, work, causes)) {
    for (const store::Tombstone& tombstone : work.to_remove) {
      run.summary.waiting.push_back({tombstone.name(), "another run that is using " + *busy});
      std::erase_if(tombstones,
                    [&](const store::Tombstone& each) { return each.id == tombstone.id; });
    }
  }
  std::erase_if(tombstones, is_blocked);
  for (bool more = !tombstones.empty(); more;) {
    run.batch([&](sql::Transaction& tx) {
      more =
          store::delete_erased_keys(tx, run.store(), store::ids_of(tombstones), work.points_kept);
      return Counts();
    });
  }
  return causes;
}

}  // namespace

void purge_archives(Run& run, store::Tombstones& tombstones) {
  if (!has_archives(run.database.config)) return;
  // Retention has just archived the entities that it deleted, and nobody asked to erase them.
  const auto is_erasure = [](const store::Tombstone& tombstone) {
    return tombstone.source != store::Source::expiry;
  };
  store::Tombstones erasures;
  std::ranges::copy_if(tombstones, std::back_inserter(erasures), is_erasure);
  note_blocked(run, finish_in_archives(run, erasures));
  std::erase_if(tombstones, [&](const store::Tombstone& tombstone) {
    return is_erasure(tombstone) &&
           !std::ranges::binary_search(erasures, tombstone.id, {}, &store::Tombstone::id);
  });
}

void revisit_archives(Run& run, const std::vector<NamedEntity>& named_entities) {
  if (!has_archives(run.database.config)) return;
  store::Tombstones tombstones;
  std::map<std::int64_t, std::string> names;
  const auto add = [&](const store::Tombstone& tombstone) {
    if (tombstone.status != store::Status::purged) return;
    if (names.emplace(tombstone.id, tombstone.name()).second) tombstones.push_back(tombstone);
  };
  for (const NamedEntity& named : named_entities) {
    if (named.own) add(*named.own);
    if (named.past) add(*named.past);
    std::ranges::for_each(named.causes, add);
  }
  for (const auto& [id, cause] : finish_in_archives(run, tombstones)) {
    run.summary.blocked.push_back({names.at(id), cause});
  }
}

store::Ids with_on_erase(Run& run, const store::Ids& deletions) {
  if (!has_archives(run.database.config)) return deletions;
  store::Tombstones tombstones;
  run.database.read([&](sql::Transaction& tx) {
    tombstones = store::read_tombstones(tx, run.store(), deletions, sql::Lock::none);
  });
  std::erase_if(tombstones, [](const store::Tombstone& tombstone) {
    return tombstone.stage == store::Stage::deleted;
  });
  const Causes causes = lacking_on_erase(run, tombstones);
  note_blocked(run, causes);
  store::Ids ready = deletions;
  std::erase_if(ready, [&](std::int64_t id) { return causes.contains(id); });
  return ready;
}

}  // namespace sexton::erasure
