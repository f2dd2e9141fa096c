#include "erasure/install/desired_schema.h"
#include "erasure/install/changed_marks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/ids.h"
#include "config/snapshot.h"
#include "erasure/install/guards.h"
#include "erasure/install/guards_off.h"
#include "erasure/install/live_views.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "store/guard_sql.h"
#include "store/guard_state.h"
#include "store/root_guards.h"
#include "store/schema.h"

namespace sexton::erasure {
namespace {

using sql::Sql;

// PostgreSQL would cut a longer name short.
constexpr std::size_t longest_name = 63;

std::string digest_of(const std::vector<Sql>& statements, const sql::StateDialect& state_dialect) {
  return sha256(sql::spell(sql::join(statements), state_dialect, '"'));
}

const sql::ForeignKey* key_under(const graph::Link& link) {
  for (const sql::ForeignKey& key : link.from.table().foreign_keys) {
    if (key.to == &link.to.table() && key.columns == sql::names_of(link.from.columns)) return &key;
  }
  return nullptr;
}

// The application's DELETE runs the foreign keys' own actions, which may cut the way to other rows.
void check_native_actions(const Model& model, const ClaimPoint& point) {
  const graph::Graph& graph = *model.plan.graph;
  std::vector<const sql::Table*> taken{&point.end().table().family()};
  for (std::size_t next = 0; next < taken.size(); ++next) {
    for (const graph::Link& link : graph.links) {
      if (&link.to.table().family() != taken[next] || link.action == graph::Action::keep) continue;
      const sql::ForeignKey* key = key_under(link);
      const sql::Table* from = &link.from.table().family();
      const bool cascades = key != nullptr && key->on_delete == sql::KeyAction::cascade;
      if (cascades && std::ranges::count(taken, from) == 0) taken.push_back(from);
      const bool is_native =
          cascades || (key != nullptr && key->on_delete != sql::KeyAction::restrict);
      const bool hides_from_target =
          is_native && std::ranges::any_of(model.bindings, [&](const targets::Binding& each) {
            return &each.key.table() == from;
          });
      const bool needs_row =
          link.action == graph::Action::remove || link.action == graph::Action::redact;
      const bool is_cut =
          key == nullptr ? next > 0 && link.action != graph::Action::restrict
                         : needs_row && !cascades && key->on_delete != sql::KeyAction::restrict;
      if (!is_cut && !hides_from_target) continue;
      throw point.entity->config->place.error(
          fmt::format(
              "after a captured DELETE, a foreign key's own action would leave no way to find {}{}",
              graph::describe(link.from), is_cut ? "" : " for its target"),
          "have the application insert into sexton_request in place of `capture`");
    }
  }
}

void check_capture(const Model& model, const ClaimPoint& point, bool guards) {
  const Place& place = point.entity->config->place;
  if (!guards) throw place.error("`capture` needs a trigger, and `guards` is false");
  check_native_actions(model, point);
  for (const ClaimPoint& other : model.points) {
    if (&other == &point || !other.is_referred || graph::same_columns(other.end(), point.end()))
      continue;
    if (!graph::overlaps(other.end().relation, point.end().relation)) continue;
    throw place.error(
        fmt::format("a captured DELETE leaves only the entity's key, but a link refers to {}",
                    graph::describe(other.end())),
        "have the application insert into sexton_request in place of `capture`");
  }
}

void warn_of_reuse(const ClaimPoint& point, std::vector<std::string>& warnings) {
  if (!point.end().table().reuses_ids || !point.entity->column().auto_assigned) return;
  warnings.push_back(fmt::format(
      "{} hands its highest ID out again: if the application deletes that row before the purge, "
      "new rows are refused until then; declare its key AUTOINCREMENT",
      point.end().table().label));
}

store::Names types_with_tenants(const Model& model) {
  std::set<std::string> types;
  for (const ClaimPoint& point : model.points) {
    if (point.entity != nullptr && point.entity->tenant != nullptr)
      types.insert(point.entity->name());
  }
  return {types.begin(), types.end()};
}

void warn_of_indexes(const Model& model, const sql::Dialect& dialect,
                     std::vector<std::string>& warnings) {
  std::set<std::string> statements;
  for (const cascade::Node& node : model.plan.nodes) {
    for (const cascade::Step& step : node.steps) {
      const graph::End& end = step.far();
      if (graph::can_look_up(end)) continue;
      const std::string statement = graph::index_for(dialect, end);
      statements.insert(statement.empty()
                            ? fmt::format("an index on the elements of {}, which {} cannot make",
                                          graph::describe(end), dialect.traits().name)
                            : statement);
    }
  }
  for (const std::string& each : statements) {
    warnings.push_back("each erasure reads a whole table for want of: " + each);
  }
}

// A live view may lack its table's newer columns, but must not name one that has gone. If it cannot
// be read for that reason, the catalog lists no columns for it. SQLite's lists none for any view.
bool is_in_place(const DesiredSchema::View& view, const sql::Catalog& catalog) {
  const auto found = std::ranges::find_if(catalog.tables, [&](const sql::Table& each) {
    return each.schema == view.schema && each.name == view.name;
  });
  if (found == catalog.tables.end() || view.table == nullptr) return found != catalog.tables.end();
  if (found->columns.empty()) {
    return std::ranges::none_of(catalog.tables, [](const sql::Table& each) {
      return each.is_view && !each.columns.empty();
    });
  }
  return std::ranges::all_of(found->columns, [&](const sql::Column& each) {
    return view.table->column(each.name) != nullptr;
  });
}

void name_triggers(std::vector<sql::Trigger>& triggers, const store::Store& store) {
  for (sql::Trigger& trigger : triggers) {
    trigger.name = "sexton_";
    trigger.name += digest_of(store.trigger_dialect().create_trigger(store.home(), trigger),
                              store.state_dialect())
                        .substr(0, 16);
  }
  std::ranges::sort(triggers, {}, &sql::Trigger::name);
  triggers.erase(std::ranges::unique(triggers, {}, &sql::Trigger::name).begin(), triggers.end());
}

void leave_guards_off(DesiredSchema& schema, const store::Store& store) {
  schema.generation = store::generation_without_guards(schema.generation);
  std::erase_if(schema.triggers,
                [](const sql::Trigger& each) { return !is_on_own_table(each.table); });
  for (auto& [object, view] : schema.views) {
    if (view.table == nullptr) continue;
    view.statements = store.trigger_dialect().lift_live_view(store.home(), view.schema, view.name);
  }
  schema.warnings.emplace_back(guards_off_alert);
}

}  // namespace

DesiredSchema::DesiredSchema(const Database& database, const Model& model)
    : graph(config::snapshot_of(database.config)) {
  const store::Store& store = database.store;
  const sql::StateDialect& state_dialect = store.state_dialect();
  const bool guards = database.config.guards;
  const auto add_view = [&](const std::string& schema, const std::string& name,
                            const std::vector<Sql>& statements, const sql::Table* table = nullptr) {
    const std::string object =
        fmt::format("view {}\t{}", schema == store.home() ? "" : schema, name);
    views[object] = {schema, name, statements, table};
    objects[object] = digest_of(views[object].statements, state_dialect);
  };
  add_view(store.home(), "sexton_deleted",
           store.trigger_dialect().create_view(
               state_dialect.name(store.home(), store.home(), "sexton_deleted"),
               store::deleted_entities(store, types_with_tenants(model))));
  graph::Relations viewed;
  for (const config::TableOptions& options : database.config.tables) {
    if (!options.live_view) continue;
    const sql::Table& table = graph::find_table(database.catalog, options.table, options.place);
    viewed.push_back({&table});
    const std::string name = table.name + "_live";
    if (name.size() > longest_name)
      throw options.place.error(name + " is too long a name for a view");
    add_view(table.schema, name,
             store.trigger_dialect().create_live_view(store.home(), table, name,
                                                      live_rows(model, store, table, guards)),
             &table);
  }
  for (const ClaimPoint& point : model.points) {
    objects[fmt::format("point {}", point.id)] = describe_point(point);
    if (point.entity == nullptr) continue;
    if (point.entity->config->capture) check_capture(model, point, guards);
    warn_of_reuse(point, warnings);
    if (database.config.stream && point.entity->is_owned() && point.end().table().reuses_ids) {
      warnings.push_back(
          fmt::format("other services would take a new row of {} for the deleted one whose ID it "
                      "gets, and could delete what refers to it: declare its key AUTOINCREMENT",
                      point.end().table().label));
    }
  }
  warn_of_indexes(model, store.dialect(), warnings);

  if (guards) triggers = make_triggers(model, store, viewed);
  name_triggers(triggers, store);
  std::string all = graph;
  for (const sql::Trigger& trigger : triggers) all += trigger.name;
  for (const auto& [name, digest] : objects) all += name + digest;
  generation = sha256(all);
  if (store::guards_are_off(database.control)) leave_guards_off(*this, store);
  if (guards) return;
  warnings.emplace_back(
      "with `guards: false`, nothing stops a late write from reviving a deleted entity or "
      "referring to it, a purge waits for no late writer, and the audit log can be edited (though "
      "`audit "
      "--verify` shows that); have the application check sexton_deleted");
}

bool is_on_own_table(const std::string& table) {
  return table == store::guard_sql::audit_table || table == store::guard_sql::request_table;
}

std::optional<std::pair<std::string, std::string>> view_named(const std::string& object) {
  constexpr std::string_view start = "view ";
  if (!object.starts_with(start)) return std::nullopt;
  const std::size_t tab = object.find('\t');
  return std::pair(object.substr(start.size(), tab - start.size()), object.substr(tab + 1));
}

Drift::Drift(Database& database, const DesiredSchema& desired_schema) {
  std::vector<sql::InstalledTrigger> installed;
  const sql::TriggerDialect& dialect = database.store.trigger_dialect();
  database.read([&](sql::Transaction& tx) {
    installed = dialect.triggers(tx, database.store.home());
    // Retention makes and drops these by itself.
    std::erase_if(installed, [](const auto& each) { return store::is_root_guard(each.name); });
    definer_fault = dialect.definer_fault(tx, database.store.home(), installed);
    if (database.is_installed()) objects = store::read_objects(tx, database.store);
  });
  if (definer_fault) lines.push_back(*definer_fault);
  std::set<std::string> tables;
  for (const sql::Trigger& wanted : desired_schema.triggers) {
    const auto found = std::ranges::find(installed, wanted.name, &sql::InstalledTrigger::name);
    if (found != installed.end()) {
      const bool works = found->enabled && found->table == wanted.table;
      (works ? current : broken).push_back(*found);
      installed.erase(found);
      if (works) continue;
    }
    missing.push_back(&wanted);
    tables.insert(wanted.table);
  }
  surplus = std::move(installed);

  if (desired_schema.graph != config::without_settings(database.control.graph))
    lines.emplace_back("the entities, keys or links have changed");
  if (!tables.empty()) {
    lines.push_back(fmt::format("the triggers on {} are missing, disabled or out of date",
                                fmt::join(tables, ", ")));
  } else if (!surplus.empty()) {
    lines.emplace_back("some triggers are no longer wanted");
  }
  for (const auto& [object, view] : desired_schema.views) {
    if (view.table != nullptr && store::guards_are_off(database.control)) continue;
    if (is_in_place(view, database.catalog) && objects[object] == desired_schema.objects.at(object))
      continue;
    lines.push_back(fmt::format("the view {} is missing or out of date", view.name));
  }
  if (lines.empty() && desired_schema.generation != database.control.generation) {
    lines.emplace_back("the marks or the views have changed");
  }
  std::erase_if(objects, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace sexton::erasure
