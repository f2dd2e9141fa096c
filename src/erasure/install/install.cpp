#include "erasure/install/install.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cascade/fence/lost_holds.h"
#include "cascade/plan/rehearsal.h"
#include "config/snapshot.h"
#include "erasure/install/recorded_config.h"
#include "erasure/install/schema_change.h"
#include "erasure/mark_ambiguity.h"
#include "erasure/missing_rows.h"
#include "erasure/service_name.h"
#include "graph/names.h"
#include "graph/recorded_keys.h"
#include "store/claim_renaming.h"
#include "store/deletion_queries.h"
#include "store/guard_state.h"
#include "store/install_steps.h"
#include "store/migration.h"
#include "store/protection.h"
#include "store/schema.h"
#include "store/sweeps.h"

namespace sexton::erasure {
namespace {

using sql::Sql;

std::vector<Sql> drop_view(const store::Store& store, const std::string& object) {
  const auto [schema, name] = *view_named(object);
  return store.trigger_dialect().drop_view(store.home(), schema.empty() ? store.home() : schema,
                                           name);
}

// Objects are made and closed to other roles in one transaction.
std::vector<Sql> privately(const store::Store& store, std::vector<Sql> statements) {
  const Sql revocation = store.state_dialect().revoke_default_grants(store.home());
  if (!revocation.empty()) statements.push_back(revocation);
  return statements;
}

// If an unfinished exchange were abandoned, other services would keep their rows for ever.
void check_nobody_waits(sql::Transaction& tx, const store::Store& store) {
  const std::optional<std::string> open = store::first_in_protocol(tx, store);
  if (!open && !store::has_unsent_entity_events(tx, store)) return;
  throw Error(ErrorKind::refused,
              open ? "other services have not finished with " + *open
                   : "sexton_outbox has events that are not sent",
              "let the agent finish with the old config; `sexton status` shows what it waits for");
}

// Other services know this one's deletions, and wait for its answers, by its name.
bool is_renamed(const Database& database) {
  return !database.control.graph.empty() &&
         config::from_snapshot(database.control.graph).service != database.config.service;
}

Database& with_sampled_marks(Database& database) {
  database.read(
      [&](sql::Transaction& tx) { expect_unambiguous(database.config, database.catalog, tx); });
  return database;
}

// With no generation, the database needs an install, and does not have its guards off.
Database& with_guards(Database& database, bool turns_on) {
  if (turns_on) database.control.generation.clear();
  return database;
}

}  // namespace

Installer::Installer(Database& database, InstallOptions options)
    : database_(options.is_mend
                    ? database
                    : with_sampled_marks(with_guards(database, options.turns_guards_on))),
      resolved_config_(database, false),
      desired_schema_(database, resolved_config_.model),
      drift_(database, desired_schema_),
      may_publish_(options.may_publish),
      turns_guards_on_(options.turns_guards_on),
      is_mend_(options.is_mend) {
  cascade::rehearse_statements(*database.db, resolved_config_.model.plan, true);
  choose_definer();
  check_names();
  check_reuse();
  check_publications();
  database.read([&](sql::Transaction& tx) {
    default_grantees_ = database.store.state_dialect().default_grantees(tx, database.store.home());
  });
  if (!default_grantees_.empty()) {
    desired_schema_.warnings.push_back(fmt::format(
        "default privileges gave {} rights on Sexton's tables, which `install` takes back: then "
        "grant again what such a role needs, such as INSERT on sexton_request; `sexton check`, run "
        "as that role, prints what it needs to run Sexton",
        fmt::join(default_grantees_, ", ")));
  }
  database.read([&](sql::Transaction& tx) {
    if (desired_schema_.triggers.empty()) return;
    std::ranges::copy(database.store.trigger_dialect().cautions(tx),
                      std::back_inserter(desired_schema_.warnings));
  });
  if (gives_up_dropped_keys()) dropped_keys_ = unreplaced_keys(database);
  for (const graph::Link& key : dropped_keys_)
    desired_schema_.warnings.push_back(graph::describe_dropped_key(key));
  if (database.is_installed() && !has_broken_views()) check_unfinished_deletions();
}

// All triggers must have the definer of Sexton's views, by which `Drift` can tell that it works.
// Those of another definer are replaced last, once this one has shown that it may create triggers.
void Installer::choose_definer() {
  const store::Store& store = database_.store;
  std::set<std::string> tables;
  for (const sql::Trigger& each : desired_schema_.triggers) tables.insert(each.table);
  database_.read([&](sql::Transaction& tx) {
    definer_ =
        store.trigger_dialect().choose_definer(tx, store.home(), {tables.begin(), tables.end()});
  });
  if (drift_.lines.empty()) return;
  for (const sql::InstalledTrigger& each : drift_.current) {
    if (each.definer == definer_.account) continue;
    drift_.missing.push_back(
        &*std::ranges::find(desired_schema_.triggers, each.name, &sql::Trigger::name));
  }
}

// Sexton's own views cannot be read until they have another definer.
bool Installer::has_broken_views() const {
  return drift_.definer_fault && !own_views().empty();
}

// Where views have a definer, an install that changes anything gives them its own.
Installer::Step Installer::own_views() const {
  const store::Store& store = database_.store;
  Step step;
  if (definer_.account.empty() || drift_.lines.empty() || !database_.is_installed() ||
      !store::old_tables(store, database_.catalog).empty()) {
    return step;
  }
  for (const std::string& name : store::tombstone_views)
    std::ranges::copy(store::create_tombstone_view(store, name), std::back_inserter(step));
  return step;
}

// A guard that is made again may have let rows through until now.
bool Installer::needs_late_search() const {
  return database_.is_installed() && (turns_guards_on_ || !drift_.missing.empty() ||
                                      database_.control.generation != desired_schema_.generation);
}

void Installer::check_names() const {
  for (const auto& [object, view] : desired_schema_.views) {
    for (const sql::Table& table : database_.catalog.tables) {
      if (table.schema != view.schema || table.name != view.name) continue;
      if (drift_.objects.contains(object) || table.name == "sexton_deleted") continue;
      throw Error(ErrorKind::usage,
                  fmt::format("{} exists, and Sexton did not make it", table.label),
                  "rename it, or leave out `live_view`");
    }
  }
}

void Installer::check_publications() {
  if (may_publish_ || (database_.is_installed() && !database_.has_old_format())) return;
  std::vector<std::string> names;
  database_.read([&](sql::Transaction& tx) {
    names = database_.store.state_dialect().publications(tx, database_.store.home());
  });
  if (names.empty()) return;
  throw Error(ErrorKind::refused,
              fmt::format("the publication {} would take in Sexton's tables, and a subscriber that "
                          "lacks them would halt",
                          fmt::join(names, ", ")),
              "run the output of `sexton install --print-tables` on each subscriber, and then "
              "install with --subscribers-ready");
}

void Installer::check_reuse() const {
  for (const graph::Entity& entity : resolved_config_.entities) {
    const sql::Table& table = entity.key.table();
    if (database_.config.guards || !table.reuses_ids || !entity.column().auto_assigned) continue;
    throw entity.config->place.error(
        fmt::format("{} hands its highest ID out again, so without guards a purge could take a new "
                    "row for the deleted one",
                    table.label),
        "leave out `guards: false`, or declare its key AUTOINCREMENT");
  }
}

// Refuses a config under which the claims of unfinished deletions could be neither purged nor
// undone.
void Installer::check_unfinished_deletions() {
  rekeyed_entities_ = rekeyed_entities(resolved_config_.model, drift_.objects);
  dropped_marks_ = take_dropped_marks(database_, resolved_config_.model, drift_.objects);
  renamed_points_ = take_former_points(database_, resolved_config_.model, drift_.objects);
  for (const auto& [object, was] : drift_.objects) {
    if (!object.starts_with("point ")) continue;
    const std::int64_t point_id = std::stoll(object.substr(object.find(' ')));
    const ClaimPoint* point = resolved_config_.model.point(point_id);
    if (point != nullptr && keeps_claims(*point, was)) continue;
    bool is_needed = false;
    database_.read([&](sql::Transaction& tx) {
      is_needed = store::has_unfinished_claims(tx, database_.store, point_id);
    });
    if (!is_needed) continue;
    if (auto change = point != nullptr
                          ? find_changed_mark(database_, *point, was,
                                              may_have_same_mark(*point, drift_.objects, point_id))
                          : std::nullopt) {
      changed_marks_.push_back(*std::move(change));
      continue;
    }
    throw Error(ErrorKind::refused,
                fmt::format("unfinished deletions depend on {}, which this config changes", was),
                "purge or restore them first, with the old config and the old names of tables");
  }
  if (!database_.config.stream || is_renamed(database_)) {
    sql::Transaction tx(*database_.db, {.read_only = true});
    check_nobody_waits(tx, database_.store);
  }
  // An upgrade can read the holds only once their table has its new columns.
  if (!database_.has_old_format()) check_holds();
}

void Installer::check_holds() {
  store::Holds holds;
  database_.read([&](sql::Transaction& tx) { holds = store::all_holds(tx, database_.store); });
  for (const store::Hold& hold : holds) {
    const ClaimPoint* point = resolved_config_.model.point_of(hold.entity_type);
    const auto was = point == nullptr ? drift_.objects.end()
                                      : drift_.objects.find(fmt::format("point {}", point->id));
    if (was != drift_.objects.end() &&
        was->second.find(" as entity " + hold.entity_type) != std::string::npos)
      continue;
    throw Error(ErrorKind::refused,
                fmt::format("{} would protect nothing under this config", hold.describe()),
                "release it, install, and add it again");
  }
  check_held_links(database_, resolved_config_, holds, dropped_keys_);
  if (!holds.empty()) check_held_rows(database_, resolved_config_, rekeyed_entities_);
}

std::vector<std::string> Installer::changes() const {
  std::vector<std::string> lines;
  for (const std::string& role : default_grantees_)
    lines.push_back(fmt::format("revoke the default privileges of {} on sexton_*", role));
  const bool is_stale = is_record_stale(database_, resolved_config_);
  if (database_.has_old_format()) {
    lines.push_back(fmt::format("upgrade the tables sexton_* from format {} to {}",
                                database_.control.version, store::format_version));
  } else if (database_.is_installed() && drift_.lines.empty()) {
    if (is_stale) lines.emplace_back("record the config's policies, archives and targets");
    return lines;
  }
  if (!database_.is_installed())
    lines.push_back("create the tables sexton_* in " + database_.store.home());
  std::set<std::string> tables;
  for (const sql::Trigger* trigger : drift_.missing) tables.insert(trigger->table);
  if (!tables.empty())
    lines.push_back(fmt::format("create triggers on {}", fmt::join(tables, ", ")));
  for (const RenamedPoint& each : renamed_points_) {
    lines.push_back(fmt::format("take {} for the new name of {}, with its deletions",
                                graph::describe(each.successor->end()), each.name));
  }
  for (const ChangedMark& each : changed_marks_)
    lines.push_back("correct the marks of pending deletions in " + each.point->end().table().label);
  if (needs_late_search())
    lines.emplace_back("have the next run delete any late rows of purged entities");
  if (!drift_.surplus.empty())
    lines.push_back(fmt::format("drop {} older triggers", drift_.surplus.size()));
  for (const auto& [object, view] : desired_schema_.views) {
    if (view.table == nullptr || !store::guards_are_off(database_.control))
      lines.push_back("create or refresh the view " + view.name);
  }
  for (const auto& [object, digest] : drift_.objects) {
    const auto view = view_named(object);
    if (view && !desired_schema_.views.contains(object))
      lines.push_back("drop the view " + view->second);
  }
  return lines;
}

// A new trigger is made before the old one goes, so that no write slips between them.
std::vector<Installer::Step> Installer::steps(bool whole) const {
  const store::Store& store = database_.store;
  const sql::StateDialect& state_dialect = store.state_dialect();
  const store::Names old_tables =
      database_.is_installed() ? store::old_tables(store, database_.catalog) : store::Names();
  const Step tables =
      (whole && old_tables.empty()) || !database_.is_installed() ? store::creation(store) : Step();
  std::vector<Step> all{privately(store, tables)};
  if (!tables.empty()) all[0] = state_dialect.atomically(store.home(), all[0], may_publish_);
  for (const auto& [object, view] : desired_schema_.views) {
    if (!whole && drift_.lines.empty() && view.table == nullptr) continue;
    // The name is recorded first, since not every engine can do that in one transaction with the
    // view.
    all.push_back(store::begin_object(store, object));
    std::ranges::copy(view.statements, std::back_inserter(all.back()));
  }
  all.push_back(record_schemas(database_, resolved_config_));
  // It is asked for again at the end, but a rerun of a stopped install may see no need for it.
  if (!whole && needs_late_search()) all.push_back({store::ask_for_late_search(store)});
  for (const sql::InstalledTrigger& each : drift_.broken)
    all.push_back(store.trigger_dialect().drop_trigger(store.home(), each));
  std::vector<const sql::Trigger*> wanted = drift_.missing;
  if (whole) {
    wanted.clear();
    for (const sql::Trigger& trigger : desired_schema_.triggers) wanted.push_back(&trigger);
  }
  for (const sql::Trigger* trigger : wanted)
    all.push_back(store.trigger_dialect().create_trigger(store.home(), *trigger));
  for (const sql::InstalledTrigger& each : drift_.surplus)
    all.push_back(store.trigger_dialect().drop_trigger(store.home(), each));
  for (const auto& [object, digest] : drift_.objects) {
    if (view_named(object) && !desired_schema_.views.contains(object))
      all.push_back(drop_view(store, object));
  }
  Step views;
  for (const auto& [object, view] : desired_schema_.views)
    std::ranges::copy(view.statements, std::back_inserter(views));
  for (const std::string& name : old_tables)
    all.push_back(store::replace_old_table(store, name, privately(store, views)));
  return all;
}

Installer::Step Installer::new_objects() const {
  const store::Store& store = database_.store;
  return store.state_dialect().atomically(
      store.home(), privately(store, store::add_missing_objects(store, database_.catalog)),
      may_publish_);
}

// Only `install` itself does so, and not during a migration that has the guards off.
bool Installer::gives_up_dropped_keys() const {
  return !is_mend_ && !turns_guards_on_ && !store::guards_are_off(database_.control);
}

std::string Installer::snapshot() const {
  if (is_mend_) return with_followed_keys(database_.control.graph, database_, resolved_config_);
  std::string recorded = recorded_config(database_, resolved_config_);
  if (gives_up_dropped_keys()) return recorded;
  return graph::record_keys(recorded, database_.store.home(), unreplaced_keys(database_));
}

Installer::Step Installer::last_step(bool whole) const {
  store::Objects objects = describe_columns(database_.catalog, resolved_config_.model);
  objects.insert(desired_schema_.objects.begin(), desired_schema_.objects.end());
  Step step =
      store::finish_install(database_.store, objects, desired_schema_.generation, snapshot());
  for (const std::int64_t point : dropped_marks_)
    step.insert(step.begin(), store::forget_marks(database_.store, point));
  if (whole || needs_late_search()) step.push_back(store::ask_for_late_search(database_.store));
  return step;
}

std::string Installer::script() const {
  if (!renamed_points_.empty()) {
    throw Error(ErrorKind::refused, "a script cannot follow deletions to a renamed table",
                "run `sexton install` itself");
  }
  if (!changed_marks_.empty()) {
    throw Error(ErrorKind::refused, "a script cannot correct the marks of pending deletions",
                "run `sexton install` itself, or purge or restore those deletions first");
  }
  std::vector<Step> all = steps(true);
  if (database_.has_old_format())
    all.insert(all.begin(), {new_objects(), store::copy_tombstones(database_.store)});
  all.push_back(privately(database_.store, {}));
  all.push_back(last_step(true));
  return script_of(all);
}

std::string Installer::tables_script() const {
  if (database_.has_old_format())
    return script_of({store::add_missing_objects(database_.store, database_.catalog)});
  return script_of({privately(database_.store, store::creation_without_rows(database_.store))});
}

std::string Installer::script_of(const std::vector<Step>& all) const {
  const sql::Dialect& dialect = database_.db->dialect();
  std::vector<std::string> texts;
  for (const Step& step : all) {
    for (const Sql& each : step)
      texts.push_back(sql::spell(each, dialect.state_dialect(), dialect.traits().quote));
  }
  return dialect.state_dialect().script(texts);
}

void Installer::run(const std::string& operator_id) {
  // A view takes on the columns that its table has gained.
  if (changes().empty()) {
    for (const auto& [object, view] : desired_schema_.views) {
      if (view.table != nullptr)
        change_schema(database_, privately(database_.store, view.statements));
    }
    return;
  }
  const std::vector<graph::Entity> unguarded = unguarded_entities();
  change_schema(database_, own_views(), definer_);
  if (has_broken_views()) check_unfinished_deletions();
  try {
    if (!is_mend_ && is_record_stale(database_, resolved_config_))
      create_archive_folders(database_.config);
    if (database_.has_old_format()) {
      change_schema(database_, new_objects(), definer_);
      check_holds();
      database_.write_alone([&](sql::Transaction& tx) {
        const store::AuditLog lock = database_.audit_log(tx);
        for (const Sql& statement : store::copy_tombstones(database_.store)) tx.execute(statement);
      });
    }
    for (const Step& step : steps(false)) {
      if (is_mend_) database_.read([&](sql::Transaction& tx) { expect_no_other_install(tx); });
      change_schema(database_, privately(database_.store, step), definer_);
    }
  } catch (const sql::Failure& failure) {
    if (failure.kind() == ErrorKind::transient) throw;
    throw Error(
        ErrorKind::failed, fmt::format("the install stopped: {}", failure.what()),
        "it goes on from there when run again; where this role may not create triggers, have "
        "one that may run the output of `sexton install --print`, or set `guards: false`");
  }
  finish(operator_id, unguarded);
}

// Returns the entities whose keys no guard watches until this install, and one does afterwards.
std::vector<graph::Entity> Installer::unguarded_entities() const {
  if (!database_.is_installed() || database_.control.graph.empty()) return {};
  std::vector<graph::Entity> entities = resolved_config_.entities;
  std::erase_if(entities, [](const graph::Entity& each) { return each.key_changes_unseen; });
  database_.read([&](sql::Transaction& tx) {
    cascade::note_unguarded_keys(tx, database_.store, database_.control, entities);
    // An earlier `guards on` may have stopped after it had made the triggers.
    if (!store::guards_are_off(store::read_control(tx, database_.store))) return;
    for (graph::Entity& entity : entities) entity.key_changes_unseen = true;
  });
  std::erase_if(entities, [](const graph::Entity& each) { return !each.key_changes_unseen; });
  return entities;
}

// A mend gives way to whoever installs, uninstalls or turns the guards off meanwhile.
void Installer::expect_no_other_install(sql::Transaction& tx) const {
  const store::Control now = store::read_control(tx, database_.store);
  if (now.generation != database_.control.generation || now.graph != database_.control.graph)
    throw Error(ErrorKind::refused, "the installation has changed meanwhile");
}

void Installer::finish(const std::string& operator_id,
                       const std::vector<graph::Entity>& unguarded) {
  database_.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database_.audit_log(tx);
    const store::Control control = store::read_control(tx, database_.store);
    if (is_mend_) expect_no_other_install(tx);
    const bool is_off = store::guards_are_off(control);
    if (!turns_guards_on_ && is_off != store::guards_are_off(database_.control)) {
      throw Error(ErrorKind::refused, "the guards were turned off or on during the install",
                  "run `sexton install` again");
    }
    if (control.generation != desired_schema_.generation) {
      for (const RenamedPoint& each : renamed_points_)
        store::rename_claims(tx, database_.store, each.id, each.successor->id);
      for (const ChangedMark& each : changed_marks_)
        convert_marks(tx, database_.store, resolved_config_.model, each);
    }
    for (const Sql& statement : last_step(false)) tx.execute(statement);
    if (turns_guards_on_ || !is_off) note_missing_rows(tx, database_.store, unguarded);
    record_location(tx, database_);
    const char* action = turns_guards_on_ && is_off ? "guards on" : "installed";
    log.add({.action = is_mend_ ? "mended" : action,
             .operator_id = operator_id,
             .detail = is_mend_ ? fmt::format("{}", fmt::join(drift_.lines, "; "))
                                : fmt::format("format version {}", store::format_version)});
    log.save();
  });
}

Uninstaller::Uninstaller(Database& database) : database_(database) {
  database.read([&](sql::Transaction& tx) {
    triggers_ = database.store.trigger_dialect().triggers(tx, database.store.home());
    if (!database.is_installed()) return;
    store::expect_current_format(database.control);
    check_idle(tx);
    objects_ = store::read_objects(tx, database.store);
    audit_entries_ = store::audit_head(tx, database.store).first;
  });
}

void Uninstaller::check_idle(sql::Transaction& tx) const {
  const store::Store& store = database_.store;
  const store::Tombstones open = store::find_unfinished(tx, store, 1);
  if (!open.empty()) {
    throw Error(
        ErrorKind::refused,
        fmt::format("the deletion of {} is {}", open[0].name(), store::name_of(open[0].status)),
        open[0].source == store::Source::retention
            ? "run `sexton retain` on its table, which finishes it"
            : "purge or restore each unfinished deletion first; `sexton status` lists them");
  }
  if (store::has_unread_requests(tx, store)) {
    throw Error(ErrorKind::refused, "sexton_request has requests that no run has read",
                "run `sexton agent --once` first");
  }
  if (store::has_queued_deliveries(tx, store)) {
    throw Error(ErrorKind::refused, "some deliveries to targets are still queued",
                "send or discard what `sexton deliveries list` shows");
  }
  if (store::has_swept_keys(tx, store)) {
    throw Error(ErrorKind::refused, "a sweep has deleted roots whose dependents are still there",
                "run `sexton retain` to finish it");
  }
  check_nobody_waits(tx, store);
  if (store::has_holds(tx, store)) {
    throw Error(ErrorKind::refused, "there are legal holds, which would end with Sexton's tables",
                "release them first; `sexton hold list` shows them");
  }
}

std::vector<std::string> Uninstaller::changes() const {
  std::vector<std::string> lines;
  if (!triggers_.empty()) lines.push_back(fmt::format("drop {} triggers", triggers_.size()));
  for (const auto& [object, digest] : objects_) {
    if (const auto view = view_named(object)) lines.push_back("drop the view " + view->second);
  }
  lines.push_back(fmt::format(
      "drop the tables sexton_*, with every tombstone and the {} entries of the audit log",
      audit_entries_));
  return lines;
}

void Uninstaller::run() {
  const store::Store& store = database_.store;
  if (database_.is_installed()) {
    database_.write_alone([&](sql::Transaction& tx) {
      check_idle(tx);
      store::begin_uninstall(tx, store);
    });
  }
  for (const auto& [object, digest] : objects_) {
    if (view_named(object)) change_schema(database_, drop_view(store, object));
  }
  for (const sql::InstalledTrigger& each : triggers_) {
    change_schema(database_, store.trigger_dialect().drop_trigger(store.home(), each));
  }
  change_schema(database_, store::removal(store));
}

}  // namespace sexton::erasure
