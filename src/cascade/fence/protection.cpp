#include "cascade/fence/protection.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.h"
#include "cascade/fence/lost_holds.h"
#include "cascade/installation.h"
#include "graph/names.h"
#include "graph/recorded_keys.h"
#include "graph/remote.h"
#include "store/claims.h"

namespace sexton::cascade {
namespace {

graph::Relations relations_of(const std::vector<graph::Entity>& entities) {
  graph::Relations relations;
  for (const graph::Entity& entity : entities) relations.push_back(entity.key.relation);
  return relations;
}

std::vector<graph::End> marked_in(const config::Config& config, const sql::Catalog& catalog) {
  std::vector<graph::End> keys;
  for (const config::TableOptions& options : config.tables) {
    const sql::Table* table =
        options.mark ? graph::look_for_table(catalog, options.table) : nullptr;
    if (table == nullptr) continue;
    graph::End key{{table}, graph::key_of(*table, config, catalog)};
    if (!key.columns.empty()) keys.push_back(std::move(key));
  }
  return keys;
}

graph::Graph merged(graph::Graph graph, const graph::Graph& more) {
  for (const graph::Link& link : more.links) {
    const auto is_same = [&](const graph::Link& other) { return graph::same_link(link, other); };
    if (std::ranges::none_of(graph.links, is_same)) graph.links.push_back(link);
  }
  return graph;
}

// Returns the relations whose rows may belong to an entity through a part of the installed config
// that a migration has removed.
graph::Relations behind(const graph::StalePart& part, const graph::Graph& graph) {
  return graph::deleted_with(graph, part.children);
}

// Returns the first such part that may protect a row of `touched`, or null.
const graph::StalePart* hiding_part(const graph::StaleParts& stale, const graph::Graph& graph,
                                    const graph::Relations& touched) {
  const auto found = std::ranges::find_if(stale, [&](const graph::StalePart& part) {
    return std::ranges::any_of(behind(part, graph),
                               [&](sql::Relation each) { return graph::is_among(touched, each); });
  });
  return found == stale.end() ? nullptr : &*found;
}

// Removes the stale parts from the installed config, and returns them with the dropped foreign
// keys.
graph::StaleParts take_stale_parts(config::Config& installed, const store::Store& store,
                                   const store::Control& control, const sql::Catalog& catalog,
                                   sql::Connection& db) {
  graph::StaleParts parts = graph::remove_stale_parts(installed, catalog, db, true);
  std::ranges::copy(graph::dropped_key_parts(control.graph, store.home(), catalog),
                    std::back_inserter(parts));
  return parts;
}

// Whether the run's own DELETE may ask for an erasure, through a capture that it does not bypass or
// through the application's trigger.
bool may_write_requests(const Fence::Terms& terms, const graph::Relations& touched) {
  return !terms.is_own || std::ranges::any_of(touched, [](sql::Relation each) {
    return std::ranges::any_of(each.table->members(), &sql::Table::delete_triggers);
  });
}

// Whose holds can protect a row that a run changes.
enum class Holders : std::uint8_t { nobody, this_service, other_services };

// If the installed config no longer fits the schema, any table may be in any entity's tree.
Holders holders_of(const Installed& installation, const store::Store& store, sql::Catalog& catalog,
                   sql::Connection& db, const graph::Graph& graph,
                   const graph::Relations& touched) {
  config::Config installed = installation.config;
  const bool subscribes = !std::ranges::all_of(installed.entities, &config::Entity::is_owned);
  const graph::StaleParts stale =
      take_stale_parts(installed, store, installation.control, catalog, db);
  try {
    graph::add_remote_tables(installed, catalog);
    const graph::Graph both = merged(graph::build(installed, catalog, db.dialect()), graph);
    if (const graph::StalePart* part = hiding_part(stale, both, touched)) throw part->error;
    Holders holders = Holders::nobody;
    for (const graph::Entity& entity : graph::entities_of(installed, catalog)) {
      const graph::Relations tree = graph::deleted_with(both, {entity.key.relation});
      const auto is_in_tree = [&](sql::Relation each) { return graph::is_among(tree, each); };
      if (std::ranges::none_of(touched, is_in_tree)) continue;
      if (!entity.is_owned()) return Holders::other_services;
      holders = Holders::this_service;
    }
    return holders;
  } catch (const Error&) {
    return subscribes ? Holders::other_services : Holders::this_service;
  }
}

}  // namespace

// Keeps every row of a relation.
class Protection::KeepAllRule final : public KeepRule {
 public:
  KeepAllRule(sql::Relation relation, std::string cause)
      : relation_(relation), cause_(std::move(cause)) {}

  sql::Relation relation() const override { return relation_; }
  bool outranks_roots() const override { return true; }
  std::string cause() const override { return cause_; }

  std::vector<bool> keeps(sql::Transaction& /*tx*/, const sql::Columns& /*identity*/,
                          const sql::Rows& keys) const override {
    std::vector<bool> all(keys.size(), true);
    return all;
  }

 private:
  sql::Relation relation_;
  std::string cause_;
};

struct Protection::Run {
  sql::Connection& db;
  const config::Config& config;
  sql::Catalog& catalog;
  const graph::Graph& graph;
  const Request& request;
  graph::Relations touched;
};

Protection::Protection(sql::Connection& db, const config::Config& config, sql::Catalog& catalog,
                       const graph::Graph& graph, const Request& request) {
  const Run run{db, config, catalog, graph, request, graph::touched_by(graph, request.roots)};
  const store::Names schemas = graph::schemas_of(run.touched);
  const std::vector<store::Store> stores =
      store::find_stores(catalog, db.dialect(), schemas, request.own);
  if (const auto blind = find_hidden_installation(db, stores, schemas, "legal holds")) {
    if (!request.dry_run) throw Error(*blind);
    warnings_.push_back(fmt::format("{}, so a real run needs: {}", blind->what(), blind->hint()));
  }

  graph::Relations entities;
  for (const config::Entity& entity : config.entities) {
    if (entity.table)
      entities.push_back({&graph::find_table(catalog, *entity.table, entity.place)});
  }
  entity_trees_ = graph::deleted_with(graph, entities);
  std::vector<Fence::Terms> terms;
  for (const store::Store& store : stores) {
    HoldFeed* hold_feed = follow_holds(run, store);
    terms.emplace_back(add_installation(run, store)).hold_feed = hold_feed;
  }
  if (request.purpose == Purpose::erasure) wait_for_sweeps(run);
  fence_.emplace(std::move(terms), request.lease, catalog, run.touched);
}

Protection::~Protection() = default;

// The stream knows more of a service's own holds than its database does only after a backup has
// been restored. So for those it is read once, and the run goes on without it.
HoldFeed* Protection::follow_holds(const Run& run, const store::Store& store) {
  if (!run.request.open_hold_feed) return nullptr;
  const Installed installation = read_installed(run.db, run.catalog, store);
  const config::Config& installed = installation.config;
  if (!installed.stream) return nullptr;
  const Holders holders =
      holders_of(installation, store, run.catalog, run.db, run.graph, run.touched);
  if (holders == Holders::nobody) return nullptr;
  try {
    auto feed = run.request.open_hold_feed({run.config, installed, store, run.request.dry_run});
    feed->catch_up();
    if (holders == Holders::other_services) return hold_feeds_.emplace_back(std::move(feed)).get();
  } catch (const Error& error) {
    if (holders == Holders::other_services && !run.request.dry_run) throw;
    warnings_.push_back(fmt::format("{}; only the holds in this database count", error.what()));
  }
  return nullptr;
}

HoldChecker::Options Protection::checker_options(const Run& run, const config::Config& installed) {
  const bool cleans_up = run.request.purpose == Purpose::clean_up;
  HoldChecker::Options options{.max_rows = run.config.batch.max_tree, .keeps_pending = cleans_up};
  if (cleans_up) {
    options.marked = marked_in(installed, run.catalog);
    options.roots = run.request.roots;
  }
  return options;
}

// Holds follow the links of the last install as well as the run's own, so they protect the same
// rows whichever config the run has.
Fence::Terms Protection::add_installation(const Run& run, const store::Store& store) {
  store::Control control;
  bool has_holds = false;
  read_installation(run.db, store, [&](sql::Transaction& tx) {
    control = store::read_usable_control(tx, store);
    has_holds = store::has_holds(tx, store);
    store::read_lease(tx, store);
  });
  Fence::Terms terms{store, control.generation,
                     run.request.own && run.request.own->home() == store.home()};
  const bool cleans_up = run.request.purpose == Purpose::clean_up;
  terms.assumes_no_holds = !has_holds;
  if (!has_holds && !cleans_up) return terms;

  bool has_pending = false;
  const auto look_for_pending = [&](sql::Transaction& tx) {
    has_pending = cleans_up && store::has_pending(tx, store);
    store::claims_on(tx, store, 0, {"?"});
  };
  config::Config& installed =
      installed_.emplace_back(installed_config(store, control, run.catalog));
  const graph::StaleParts stale = take_stale_parts(installed, store, control, run.catalog, run.db);
  graph::Graph both;
  std::vector<graph::Entity> entities;
  try {
    graph::add_remote_tables(installed, run.catalog);
    both = merged(graph::build(installed, run.catalog, run.db.dialect()), run.graph);
    entities = graph::entities_of(installed, run.catalog);
    const graph::StalePart* part = hiding_part(stale, both, run.touched);
    if (part != nullptr && cleans_up) throw part->error;
  } catch (const Error& error) {
    // The installed config no longer fits the schema. That matters only if some row is protected.
    read_installation(run.db, store, look_for_pending);
    if (has_holds || has_pending) {
      throw Error(error.kind(),
                  fmt::format("cannot tell what is held or pending: {}", error.what()),
                  "run `sexton install` with a config that fits the schema");
    }
    // Any table of the run may be in an entity's tree, so the first hold or deletion must end it.
    entity_trees_.insert(entity_trees_.end(), run.touched.begin(), run.touched.end());
    terms.assumes_no_pending = true;
    return terms;
  }
  if (!cleans_up) keep_hidden_rows(stale, both);
  const graph::Relations trees = graph::deleted_with(both, relations_of(entities));
  entity_trees_.insert(entity_trees_.end(), trees.begin(), trees.end());
  const auto is_in_trees = [&](sql::Relation each) { return graph::is_among(trees, each); };
  if (std::ranges::none_of(run.touched, is_in_trees)) {
    terms.assumes_no_holds = false;
    return terms;
  }

  if (cleans_up) read_installation(run.db, store, look_for_pending);
  // Each batch would otherwise find its own request, and roll back.
  has_pending |= cleans_up && may_write_requests(terms, run.touched);
  terms.assumes_no_holds = !has_holds && !has_pending;
  terms.assumes_no_pending = cleans_up && terms.assumes_no_holds;
  if (terms.assumes_no_holds) return terms;

  has_holds_ |= has_holds;
  if (has_holds) {
    read_installation(run.db, store, [&](sql::Transaction& tx) {
      note_unguarded_keys(tx, store, control, entities);
    });
  }
  const HoldChecker& hold_checker = hold_checkers_.emplace_back(
      store, std::move(both), std::move(entities), checker_options(run, installed));
  std::ranges::copy(hold_checker.keep_rules(), std::back_inserter(keep_rules_));
  return terms;
}

// Only for an erasure beside a hold, which must not fail as a whole, since it also restores.
void Protection::keep_hidden_rows(const graph::StaleParts& stale, const graph::Graph& graph) {
  for (const graph::StalePart& part : stale) {
    const std::string cause = fmt::format("cannot tell what is held: {}", part.error.what());
    for (const sql::Relation each : behind(part, graph))
      keep_rules_.push_back(
          stale_rules_.emplace_back(std::make_unique<KeepAllRule>(each, cause)).get());
  }
}

// No new sweep starts in an entity's tree, but one may be older than the entity or its links.
void Protection::wait_for_sweeps(const Run& run) {
  const sql::Dialect& dialect = run.db.dialect();
  const auto store = store::find_sweep_store(run.catalog, dialect, graph::schemas_of(run.touched));
  if (!store) return;
  std::vector<store::SweptLinkName> unfinished;
  read_installation(run.db, *store,
                    [&](sql::Transaction& tx) { unfinished = store::swept_links(tx, *store); });
  if (unfinished.empty()) return;
  for (const graph::Link& link : run.graph.links) {
    const store::SweptLinkName name = swept_name_of(link, dialect);
    if (std::ranges::count(unfinished, name.id, &store::SweptLinkName::id) == 0) continue;
    for (const sql::Relation root : run.request.roots) {
      if (!graph::is_among(graph::deleted_with(run.graph, {root}), link.to.relation)) continue;
      // Rows whose parent the sweep has deleted cannot be found from their entity any more.
      const std::string cause = fmt::format(
          "a sweep along {} is unfinished: run `sexton retain` to finish it", name.label);
      keep_rules_.push_back(
          sweep_rules_.emplace_back(std::make_unique<KeepAllRule>(root, cause)).get());
    }
  }
}

bool Protection::is_in_entity_tree(sql::Relation relation) const {
  return graph::is_among(entity_trees_, relation);
}

// A label leaves out the schema that is the default, which differs from role to role.
store::SweptLinkName swept_name_of(const graph::Link& link, const sql::Dialect& dialect) {
  const auto spelling_of = [&](const graph::End& end) {
    const sql::Sql columns = sql::name_list(sql::names_of(end.columns));
    return sql::Sql("{} ({})", dialect.relation(end.relation), columns).show('"');
  };
  const std::string whole =
      fmt::format("{}\n{}\n{}", spelling_of(link.from), spelling_of(link.to), link.when.show('"'));
  return {sha256(whole).substr(0, 16),
          fmt::format("{} -> {}", graph::describe(link.from), link.to.table().label)};
}

}  // namespace sexton::cascade
