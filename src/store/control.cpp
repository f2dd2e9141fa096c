#include "store/control.h"

#include <fmt/core.h>

#include "base/entity_id.h"
#include "base/seen_version.h"
#include "store/entity_columns.h"
#include "store/migration.h"
#include "store/schema.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Names hold_columns{"entity_type", "row_key", "entity_id",  "tenant_id",
                         "operator_id", "reason",  "created_at", "origin"};

void select_holds(sql::Transaction& tx, const Store& store, const Sql& rest, Holds& holds) {
  const sql::Rows rows = tx.query(
      Sql("SELECT {} FROM {} {}", sql::name_list(hold_columns), store.table("hold"), rest));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Hold& hold = holds.emplace_back();
    Fields fields(rows, row);
    fields >> hold.entity_type >> hold.row_key;
    hold.entity_id = read_entity_id(fields);
    fields >> hold.operator_id >> hold.reason >> hold.created_at >> hold.origin;
  }
}

}  // namespace

// The version is read alone, since a later format may lack the other columns.
Control read_control(sql::Transaction& tx, const Store& store) {
  Control control;
  const sql::Rows version = tx.query(Sql("SELECT version FROM {}", store.table("control")));
  if (version.empty()) return control;
  control.version = version.at(0, 0).integer();
  if (control.version > format_version) {
    throw Error(ErrorKind::usage,
                fmt::format("Sexton's tables are in format version {}, and this Sexton knows "
                            "versions up to {}",
                            control.version, format_version),
                "use the newer Sexton that installed them");
  }
  Fields(tx.query(Sql("SELECT paused_at, paused_by, installation, generation, graph FROM {}",
                      store.table("control"))),
         0) >>
      control.paused_at >> control.paused_by >> control.installation >> control.generation >>
      control.graph;
  if (control.version >= oldest_format) return control;
  if (control.graph.empty()) return {};
  throw Error(ErrorKind::usage,
              fmt::format("Sexton's tables are in format version {}, which this Sexton cannot read "
                          "or upgrade",
                          control.version),
              "run `sexton uninstall` with the Sexton that installed them, and then install again");
}

void expect_current_format(const Control& control) {
  if (control.version < oldest_format || control.version == format_version) return;
  throw Error(ErrorKind::usage,
              fmt::format("Sexton's tables are in format version {}, and must be upgraded to {}",
                          control.version, format_version),
              "stop this database's agents, and run `sexton install`");
}

Control read_usable_control(sql::Transaction& tx, const Store& store) {
  Control control = read_control(tx, store);
  expect_current_format(control);
  if (!control.graph.empty()) return control;
  throw Error(ErrorKind::usage, "Sexton's tables are only partly installed",
              "run `sexton install`");
}

std::string Pause::version() const {
  return version_of(fmt::format("{}\n{}\n{}", at ? format_sql_time(*at) : "", by, reason));
}

Pause read_pause(sql::Transaction& tx, const Store& store) {
  Pause pause;
  Fields(tx.query(Sql("SELECT paused_at, paused_by, pause_reason FROM {}", store.table("control"))),
         0) >>
      pause.at >> pause.by >> pause.reason;
  return pause;
}

void write_pause(sql::Transaction& tx, const Store& store, const Pause& pause) {
  tx.execute(Sql("UPDATE {} SET paused_at = {}, paused_by = {}, pause_reason = {}",
                 store.table("control"), pause.at ? value_of(*pause.at) : Sql("NULL"),
                 sql::Value::text(pause.by), sql::Value::text(pause.reason)));
}

Objects read_objects(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(Sql("SELECT name, digest FROM {}", store.table("object")));
  Objects objects;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    objects.emplace(rows.at(row, 0).bytes, rows.at(row, 1).bytes);
  }
  return objects;
}

std::string Hold::describe() const {
  return fmt::format("a legal hold on {} {}{}{}", entity_type, describe_id(entity_id),
                     origin.empty() ? "" : " from service " + origin,
                     reason.empty() ? "" : " (" + reason + ")");
}

Sql any_hold(const Store& store) {
  return Sql("EXISTS (SELECT 1 FROM {})", store.table("hold"));
}

// This reads the view, so that a role that only runs retention needs no grant on its tables.
Sql any_pending(const Store& store) {
  return Sql(
      "(EXISTS (SELECT 1 FROM {} WHERE {} AND id = first_id) OR EXISTS (SELECT 1 FROM {} WHERE "
      "status = 'new'))",
      store.table("tombstone"), is_restorable(), store.table("request"));
}

Sql is_restorable() {
  return Sql("status IN ('pending', 'blocked', 'restoring')");
}

bool has_pending(sql::Transaction& tx, const Store& store) {
  return !tx.query(Sql("SELECT 1 FROM {} WHERE {}", store.table("control"), any_pending(store)))
              .empty();
}

bool has_holds(sql::Transaction& tx, const Store& store) {
  return !tx.query(Sql("SELECT 1 FROM {} LIMIT 1", store.table("hold"))).empty();
}

Holds all_holds(sql::Transaction& tx, const Store& store) {
  Holds holds;
  select_holds(tx, store, Sql("ORDER BY created_at, entity_type, entity_id"), holds);
  return holds;
}

Holds holds_on(sql::Transaction& tx, const Store& store, const std::string& entity_type,
               const std::vector<std::string>& row_keys) {
  Holds holds;
  in_parts(row_keys, list_size, [&](auto part) {
    select_holds(tx, store,
                 Sql("WHERE entity_type = {} AND row_key IN {}", sql::Value::text(entity_type),
                     store.list(part)),
                 holds);
  });
  return holds;
}

void save_holds(sql::Transaction& tx, const Store& store, const Holds& holds) {
  Values values(hold_columns.size());
  for (const Hold& hold : holds) {
    values << hold.entity_type << hold.row_key;
    write_entity_id(values, hold.entity_id);
    values << hold.operator_id << hold.reason << hold.created_at << hold.origin;
  }
  store.insert(tx, "hold", hold_columns, values,
               store.state_dialect().on_conflict({"entity_type", "row_key"},
                                                 {"operator_id", "reason", "origin"}));
}

void delete_hold(sql::Transaction& tx, const Store& store, const Hold& hold) {
  tx.execute(Sql("DELETE FROM {} WHERE entity_type = {} AND row_key = {}", store.table("hold"),
                 sql::Value::text(hold.entity_type), sql::Value::text(hold.row_key)));
}

std::int64_t count_holds(sql::Transaction& tx, const Store& store) {
  return store.count(tx, "hold", sql::all_of({}));
}

std::string holds_version(sql::Transaction& tx, const Store& store) {
  return tx.query(Sql("SELECT count(*), max(created_at) FROM {}", store.table("hold")))
      .fingerprint(0, 0, 2);
}

Lease read_lease(sql::Transaction& tx, const Store& store) {
  const sql::Rows row =
      tx.query(Sql("SELECT token, holder, expire_at FROM {}", store.table("lease")));
  ensure(row.size() == 1, "sexton_lease has its row");
  Lease lease;
  Fields(row, 0) >> lease.token >> lease.holder >> lease.expire_at;
  return lease;
}

bool write_lease(sql::Transaction& tx, const Store& store, const Lease& lease,
                 std::int64_t token_before) {
  return tx.execute(Sql("UPDATE {} SET token = {}, holder = {}, expire_at = {} WHERE token = {}",
                        store.table("lease"), Sql::number(lease.token),
                        sql::Value::text(lease.holder),
                        lease.expire_at ? value_of(*lease.expire_at) : Sql("NULL"),
                        Sql::number(token_before))) == 1;
}

}  // namespace sexton::store
