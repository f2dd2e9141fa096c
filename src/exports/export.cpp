#include "exports/export.h"

#include <fmt/core.h>

#include <algorithm>

#include "cascade/plan/claim_keys.h"
#include "config/targets.h"
#include "exports/archived_rows.h"
#include "exports/export_walk.h"
#include "graph/conditions.h"
#include "graph/reach.h"
#include "graph/remote.h"
#include "graph/secrets.h"
#include "graph/tenants.h"
#include "sql/embedded_ids.h"
#include "sql/inspector.h"
#include "store/deletion_queries.h"
#include "store/existence_queries.h"
#include "store/subscribers.h"

namespace sexton::exports {
namespace {

// A plan refuses the tables that cannot be deleted from safely, but they can all be read.
void allow_reading(sql::Catalog& catalog) {
  for (sql::Table& table : catalog.tables) {
    table.unsupported.reset();
    table.transactional = true;
  }
}

void expect_one_entity(const erasure::NamedEntity& named) {
  named.expect_tenant();
  const char* hint = "nothing was exported";
  if (named.has_wrong_tenant) {
    throw Error(ErrorKind::refused,
                fmt::format("there is no {}: that ID is not this tenant's", named.name()), hint);
  }
  if (named.has_duplicates)
    throw Error(ErrorKind::refused, "several rows have the ID of " + named.name(), hint);
}

// Whether the ID was someone else's before, whose erasure may have kept rows that still have it.
bool is_id_reused(sql::Transaction& tx, const store::Store& store,
                  const erasure::NamedEntity& named) {
  return named.has_new_row() &&
         std::ranges::count(store::find_by_entities(tx, store, named.entity->name(), {named.id}),
                            store::Status::purged, &store::Tombstone::status) > 0;
}

// The tenant that rows must not contradict, unless the entity's key and links enforce it.
std::optional<std::string> tenant_to_check(const erasure::NamedEntity& named,
                                           const std::string& label) {
  std::string tenant = split_id(named.id).tenant.value_or(label);
  if (tenant.empty() || named.entity->has_tenant_in_key()) return std::nullopt;
  return tenant;
}

// Returns a warning for each column in which a link cannot tell whether some values name the
// entity.
std::set<std::string> unreadable_values(cascade::PagedReader& reader, const graph::Graph& own) {
  std::set<std::string> warnings;
  for (const graph::Link& link : own.links) {
    if (!link.from.embedded_id || link.action != graph::Action::remove) continue;
    const sql::Sql filter = sql::unreadable_filter(reader.dialect(), link.from.table(),
                                                   *link.from.embedded_id->embedding);
    if (filter.empty()) continue;
    const sql::Rows count = reader.query(sql::Sql(
        "SELECT count(*) FROM {} WHERE {}", reader.dialect().relation(link.from.relation), filter));
    if (count.at(0, 0).integer() == 0) continue;
    warnings.insert(
        fmt::format("values of {}.{} that are not valid JSON, and were not searched: {}",
                    link.from.table().label, link.from.embedded_id->name, count.at(0, 0).bytes));
  }
  return warnings;
}

// The plan that leads from one entity to its own rows.
struct ExportPlan {
  ExportPlan(const erasure::Database& database, const graph::Graph& all,
             const graph::Entity& entity, bool takes_kept, bool reads_tenants)
      : own_links(all, entity, database.db->dialect(), takes_kept),
        key{.place = entity.config->place, .from = entity.key, .to = entity.key},
        builder(own_links.graph, {{entity.config->place, entity.key.relation, sql::any_of({})}}, {},
                database.db->dialect().traits()),
        root(plan.roots.front().node),
        to_root(builder.read_key(root, key)) {
    for (std::size_t index = 0; reads_tenants && index < plan.families.size(); ++index) {
      const sql::Column* column =
          graph::tenant_column_of(*plan.families[index].table, database.config, database.catalog);
      if (column == nullptr) continue;
      builder.read_tenants(index, tenant_texts.emplace_back(cascade::text_column(
                                      column->name, *column, database.db->dialect())));
    }
    builder.finish();
    archives = archive::archived_tables(database.config, database.catalog, all);
    std::erase_if(archives, [&](const archive::ArchivedTable& table) {
      return std::ranges::count(plan.families, table.family, &cascade::Family::table) == 0 ||
             (!takes_kept && !table.is_removed());
    });
  }

  std::vector<sql::Sql> relations(const sql::Dialect& dialect) const {
    std::vector<sql::Sql> names;
    for (const cascade::Node& node : plan.nodes) {
      if (!node.relation.table->is_remote) names.push_back(dialect.relation(node.relation));
    }
    return names;
  }

  OwnLinks own_links;
  graph::Link key;
  std::deque<sql::Column> tenant_texts;
  cascade::PlanBuilder builder;
  const cascade::Plan& plan = builder.draft();
  std::size_t root;
  cascade::Step to_root;
  archive::ArchivedTables archives;
};

}  // namespace

Export::Export(erasure::Database& database, ExportCommand command)
    : database_(database), command_(std::move(command)) {
  const config::Config& config = database.config;
  if (database.is_installed()) database.expect_installed();
  allow_reading(database.catalog);
  graph::add_remote_tables(config, database.catalog);
  const graph::Graph graph = graph::build(config, database.catalog, database.db->dialect());
  graph::check_conditions(*database.db, config, database.catalog);
  graph::check_secrets(config, database.catalog);
  const std::vector<graph::Entity> entities = graph::entities_of(config, database.catalog);
  const graph::Entity& entity = erasure::entity_named(entities, command_.entity);
  erasure::NamedEntity named;
  bool is_reused = false;
  database.read([&](sql::Transaction& tx) {
    named = erasure::look_up(tx, database.is_installed() ? &database.store : nullptr, entity,
                             {qualify(command_.intent.tenant_id, command_.id)})
                .front();
    is_reused = database.is_installed() && is_id_reused(tx, database.store, named);
  });
  expect_one_entity(named);
  entity_id = named.id;
  read(graph, named, is_reused);
  // With no row of its own, it may still have archived rows, or rows that were left behind.
  if (entity.is_owned() && !named.is_known() && all_rows() == 0)
    throw Error(ErrorKind::refused, "there is no " + named.name(), "nothing was exported");
  if (named.exists && !has_rows_of(entity.key.table())) {
    throw Error(ErrorKind::refused,
                fmt::format("{} is another tenant's, or has just been deleted", named.name()),
                "nothing was exported");
  }
  find_other_holders(entities);
  audit();
}

void Export::read(const graph::Graph& graph, const erasure::NamedEntity& named, bool is_reused) {
  const std::optional<std::string> tenant = tenant_to_check(named, command_.intent.tenant_id);
  const ExportPlan planned(database_, graph, *named.entity, !is_reused, tenant.has_value());
  if (is_reused) {
    warnings.emplace_back(
        "this ID was erased once before, so the rows and archives that an erasure keeps may be "
        "someone else's, and are left out");
  }
  sql::Connection& db = *database_.db;
  cascade::RunControl run_control(database_.env, {});
  sql::Transaction snapshot(db,
                            {.read_only = true, .snapshot_of = planned.relations(db.dialect())});
  time = snapshot.inspector().now();
  cascade::PagedReader reader(db, run_control, snapshot);
  ArchivedRows archived_rows(database_, reader, planned.own_links.graph, *named.entity,
                             planned.archives);

  ExportWalk::Output output{.take_keys = std::bind_front(&ArchivedRows::add_keys, &archived_rows)};
  for (const cascade::Node& node : planned.plan.nodes) {
    const sql::Table& table = *node.relation.table;
    output.texts.push_back(table.is_remote ? nullptr : &text_of(tables, table));
  }
  cascade::RootKeys root{.node = planned.root,
                         .step = &planned.to_root,
                         .keys = sql::Rows(named.entity->key.columns.size()),
                         .owners = {0}};
  root.keys.add_fingerprinted(named.key, root.keys.width());
  archived_rows.add_keys(named.entity->key, root.keys);
  ExportWalk(planned.plan, planned.own_links, reader, tenant, std::move(output)).run(root);
  std::ranges::copy(unreadable_values(reader, planned.own_links.graph),
                    std::back_inserter(warnings));
  if (planned.archives.empty()) return;
  archived_rows.copy(
      tenant, [&](const sql::Table& table) -> TableText& { return text_of(archived, table); });
  std::ranges::copy(archived_rows.warnings, std::back_inserter(warnings));
  const auto own = archived.find(named.entity->key.table().label);
  if (own != archived.end() && own->second.rows() > 1)
    warnings.emplace_back("several archived rows have this ID; check that they are one person's");
}

TableText& Export::text_of(Tables& texts, const sql::Table& table) {
  const sql::Table& whole = table.family().partitioned ? table.family() : table;
  if (const auto found = texts.find(whole.label); found != texts.end()) return found->second;
  sql::Columns columns;
  for (const sql::Column& column : whole.columns) {
    if (!graph::is_secret(database_.config, database_.catalog, whole, column)) {
      columns.push_back(&column);
    } else if (&texts == &tables) {
      secret_columns.push_back(whole.label + '.' + column.name);
    }
  }
  return texts.try_emplace(whole.label, spool_, command_.format, columns).first->second;
}

bool Export::has_rows_of(const sql::Table& table) const {
  return std::ranges::any_of(table.family().members(), [&](const sql::Table* member) {
    const auto found = tables.find(member->label);
    return found != tables.end() && found->second.rows() > 0;
  });
}

void Export::find_other_holders(const std::vector<graph::Entity>& entities) {
  const config::Config& config = database_.config;
  for (const config::Target& target : config::targets_of(config)) {
    const auto entity = std::ranges::find(entities, target.entity, &graph::Entity::name);
    const sql::Table* table = entity != entities.end() ? &entity->key.table() : nullptr;
    if (target.table) table = graph::look_for_table(database_.catalog, *target.table);
    if (table != nullptr && (has_rows_of(*table) || target.entity == command_.entity))
      targets.push_back(target.name);
  }
  if (config.stream && !database_.is_installed())
    warnings.emplace_back("Sexton is not installed here, so it may not know every other service");
  database_.read([&](sql::Transaction& tx) {
    const bool knows = database_.is_installed();
    const store::Subscribers subscribers =
        knows ? store::read_subscribers(tx, database_.store) : store::Subscribers();
    for (const graph::Entity& entity : entities) {
      if (entity.name() != command_.entity && !has_rows_of(entity.key.table())) continue;
      for (const store::Names& names :
           {store::audience_of(subscribers, entity.name(), entity.config->require),
            knows ? store::owners_of(tx, database_.store, entity.name()) : store::Names(),
            entity.config->owners}) {
        for (const std::string& name : names) services[name].insert(entity.name());
      }
    }
  });
  services.erase(config.service);
}

std::int64_t Export::all_rows() const {
  std::int64_t rows = 0;
  for (const Tables* texts : {&tables, &archived}) {
    for (const auto& [label, text] : *texts) rows += text.rows();
  }
  return rows;
}

void Export::audit() {
  if (!database_.is_installed()) return;
  database_.write([&](sql::Transaction& tx) {
    store::AuditLog log = database_.audit_log(tx);
    log.add({"exported",
             command_.entity,
             entity_id,
             {},
             command_.intent.operator_id,
             command_.intent.reason,
             fmt::format("rows: {}", all_rows())});
    log.save();
  });
}

}  // namespace sexton::exports
