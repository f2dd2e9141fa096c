#include "erasure/database.h"

#include <algorithm>

#include "cascade/installation.h"
#include "config/snapshot.h"
#include "graph/reach.h"
#include "graph/recorded_keys.h"
#include "sql/inspector.h"

namespace sexton::erasure {
namespace {

// Longer than a batch takes. Only Sexton's own runs queue behind this wait.
constexpr Duration wait_for_batches = std::chrono::seconds(5);

// A second installation for the same tables would know nothing of the first one's deletions.
std::optional<store::Store> find_off_path(sql::Transaction& tx, const config::Config& config,
                                          const sql::Catalog& catalog, const std::string& home) {
  graph::Relations roots = graph::roots_of(config, catalog);
  std::erase_if(roots, [&](sql::Relation each) { return !tx.inspector().is_local(*each.table); });
  return store::find_store(catalog, tx.dialect(),
                           roots.empty() ? store::Names{home} : graph::schemas_of(roots));
}

}  // namespace

Database::Database(const config::Config& given, const cascade::Env& environment)
    : config_(given),
      env(environment),
      db(environment.connect()),
      store(db->dialect(), {}),
      run_control_(environment, {}),
      config_hash_(config::hash_of(given)) {
  sql::Transaction tx(*db, {.read_only = true});
  catalog = tx.inspector().catalog();
  std::optional<store::Store> found = store::find_store(catalog, db->dialect());
  if (!found) {
    store = {db->dialect(), db->dialect().state_dialect().default_home(tx)};
    found = find_off_path(tx, given, catalog, store.home());
  }
  if (!found) return;
  store = *found;
  control = store::read_control(tx, store);
  has_installed_config_ = config::installs_the_same(given, control.graph);
}

bool Database::adopt_installed_config() {
  if (has_installed_config_) return true;
  config::Config installed = cascade::installed_config(store, control, catalog);
  if (installed.stream.has_value() != config.stream.has_value()) return false;
  if (installed.stream && installed.service != config.service) return false;
  for (config::Entity& entity : installed.entities) {
    const auto own = std::ranges::find(config.entities, entity.name, &config::Entity::name);
    if (own == config.entities.end()) return false;
    entity.grace = own->grace;
    entity.require = own->require;
  }
  config_.entities = std::move(installed.entities);
  config_.tables = std::move(installed.tables);
  config_.links = std::move(installed.links);
  config_.guards = installed.guards;
  has_installed_config_ = true;
  return true;
}

void Database::set_aside_stale_parts() {
  if (!has_installed_config_ || !stale.empty()) return;
  config::Config rest;
  graph::StaleParts parts;
  insist([&] {
    rest = config_;
    parts = graph::remove_stale_parts(rest, catalog, *db, true);
  });
  if (std::ranges::any_of(parts, &graph::StalePart::stops_all_erasure)) return;
  if (!parts.empty()) config_ = std::move(rest);
  stale = std::move(parts);
  std::ranges::copy(graph::dropped_key_parts(control.graph, store.home(), catalog),
                    std::back_inserter(stale));
}

void Database::expect_installed() {
  if (!is_installed()) {
    throw Error(ErrorKind::usage, "Sexton's tables are not in this database",
                "run `sexton install` first");
  }
  read([&](sql::Transaction& tx) { control = store::read_usable_control(tx, store); });
}

void Database::read(const std::function<void(sql::Transaction&)>& work) {
  run_control_.insist([&] {
    sql::Transaction tx(*db, {.read_only = true});
    work(tx);
  });
}

void Database::write(const std::function<void(sql::Transaction&)>& work, Duration lock_wait) {
  run_control_.insist([&] {
    sql::Transaction tx(*db, {.lock_wait = std::max(lock_wait, config.batch.lock_wait)});
    work(tx);
    tx.commit();
  });
}

void Database::write_alone(const std::function<void(sql::Transaction&)>& work) {
  write(
      [&](sql::Transaction& tx) {
        store.open_transactions().lock_batches(tx, store.home(), sql::LockMode::exclusive);
        work(tx);
      },
      wait_for_batches);
}

}  // namespace sexton::erasure
