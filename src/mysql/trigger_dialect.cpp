#include "mysql/trigger_dialect.h"

#include <algorithm>
#include <map>

#include "mysql/definers.h"
#include "mysql/state_dialect.h"
#include "sql/trigger_names.h"

namespace sexton::sql::mysql {
namespace {

// Runs `work` until it meets a column (1054) or a table (1146) that a migration has removed, or
// JSON that is nested too deeply to be read (3157).
Sql unless_schema_has_changed(const Sql& work, const Sql& then = Sql("BEGIN END")) {
  return Sql("  BEGIN\n    DECLARE EXIT HANDLER FOR 1054, 1146, 3157 {};\n{}  END;\n", then, work);
}

// Locks the epoch that the transaction has seen, unless that has ended. The lock is taken through
// a secondary index: with innodb_snapshot_isolation, MariaDB rolls back a transaction that locks a
// changed row in the primary one.
Sql lock_seen_epoch() {
  return Sql(
      "SELECT max(id) INTO sexton_seen FROM sexton_epoch;\n      "
      "SELECT count(*) INTO sexton_fresh FROM sexton_epoch FORCE INDEX (id)"
      " WHERE id = sexton_seen LOCK IN SHARE MODE;");
}

// Leaves sexton_hit false if no check can apply, as is nearly always so. `SELECT ... INTO` takes no
// gap lock, where `IF EXISTS` would deadlock the application. The server answers `min` with one
// index read, in half the time that it takes to plan any other form of the probe.
Sql first_look(const std::vector<const Check*>& probing) {
  std::map<std::string, Sql> probes;
  std::vector<Sql> firsts;
  for (const Check* check : probing) {
    const Sql probe(
        "      IF {} THEN\n        SELECT min(sexton_c.row_key) IS NOT NULL INTO sexton_hit"
        " FROM sexton_claim AS sexton_c WHERE {};\n      END IF;\n",
        all_of({Sql("sexton_hit = 0"), check->first}), check->probe);
    probes[probe.show('"')] = probe;
    if (!check->first.empty()) firsts.push_back(check->first);
  }
  Sql look("    IF {} THEN\n      {}\n",
           firsts.size() == probing.size() ? any_of(firsts) : all_of({}), lock_seen_epoch());
  for (const auto& [text, probe] : probes) look += probe;
  return unless_schema_has_changed(Sql("{}    END IF;\n", look), Sql("SET sexton_hit = 1"));
}

// A request that is selected from a live view cannot be claimed (1442), because its statement
// reads the claims. It gets its claim when a run reads it.
Sql action_of(const Trigger& trigger, const Check& check) {
  if (check.statements.empty()) {
    return Sql(
        "SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', {}, {}), 128);\n"
        "      SIGNAL SQLSTATE '23S01' SET MYSQL_ERRNO = 30001, MESSAGE_TEXT = sexton_who;",
        check.probe.empty() ? Sql("''") : Sql("sexton_who"), Value::text(check.complaint));
  }
  Sql statements("{};", join(check.statements, ";\n      "));
  if (trigger.table != "sexton_request") return statements;
  return Sql("BEGIN\n      DECLARE EXIT HANDLER FOR 1442 BEGIN END;\n      {}\n    END;",
             statements);
}

Sql check_block(const std::string& home, const Trigger& trigger, const Check& check) {
  Sql work = action_of(trigger, check);
  if (!check.probe.empty()) {
    const Sql look("SELECT min(CONCAT({}, ' ', {})) INTO sexton_who {}", claimed_type(),
                   claimed_id(), claims_of(state_dialect(), home, check));
    // The count reads only a secondary index, so that no other entity's claim is locked.
    work = Sql(
        "SET sexton_who = NULL;\n    IF sexton_fresh THEN\n      {};\n    ELSE\n"
        "      SELECT count(*) INTO sexton_hit FROM sexton_claim AS sexton_c FORCE INDEX (target)"
        " WHERE {} LOCK IN SHARE MODE;\n"
        "      IF sexton_hit THEN {} LOCK IN SHARE MODE; END IF;\n    END IF;\n"
        "    IF sexton_who IS NOT NULL THEN\n      {}\n    END IF;",
        look, check.probe, look, work);
  }
  return unless_schema_has_changed(
      Sql("    IF {} THEN\n    {}\n    END IF;\n", all_of({check.first}), work));
}

// See mysql/open_transactions.cpp for the epochs.
Sql trigger_steps(const std::string& home, const Trigger& trigger) {
  Sql plain;
  Sql probed;
  std::vector<const Check*> probing;
  for (const Check& check : trigger.checks) {
    (check.probe.empty() ? plain : probed) += check_block(home, trigger, check);
    if (!check.probe.empty()) probing.push_back(&check);
  }
  if (probing.empty()) return plain;
  return Sql(
      "{}{}  IF sexton_hit OR NOT sexton_fresh THEN\n"
      "  IF sexton_seen IS NULL THEN\n    {}\n  END IF;\n"
      "  IF NOT sexton_fresh THEN\n"
      "    SELECT min(id) INTO sexton_seen FROM sexton_epoch FORCE INDEX (id) LOCK IN SHARE MODE;\n"
      "  END IF;\n{}  END IF;\n",
      plain, first_look(probing), lock_seen_epoch(), probed);
}

class MySqlTriggerDialect final : public TriggerDialect {
 public:
  Sql coming_id(const Table& /*table*/, const Column& column) const override {
    return Sql("NULLIF(NEW.{}, 0)", Identifier{column.name});
  }

  Sql replacing_session() const override { return Sql("CONNECTION_ID()"); }

  // The time stands still during a statement and its triggers.
  Sql is_own_request(const std::string& /*home*/) const override {
    return Sql(
        "EXISTS (SELECT 1 FROM sexton_request AS sexton_q WHERE sexton_q.id = -sexton_c.deletion"
        " AND sexton_q.created_at = UTC_TIMESTAMP(6))");
  }

  std::vector<Sql> create_trigger(const std::string& home, const Trigger& trigger) const override {
    return {Sql("DROP TRIGGER IF EXISTS {}", Identifier{trigger.name}),
            Sql("CREATE TRIGGER {} {} ON {} FOR EACH ROW\nBEGIN\n"
                "  DECLARE sexton_seen, sexton_fresh BIGINT;\n"
                "  DECLARE sexton_hit BIGINT DEFAULT 0;\n"
                "  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;\n"
                "  IF @sexton_at_work IS NULL THEN\n{}  END IF;\nEND",
                Identifier{trigger.name}, timing_of(trigger),
                state_dialect().name(home, trigger.table_schema, trigger.table),
                trigger_steps(home, trigger))};
  }

  std::vector<Sql> drop_trigger(const std::string& /*home*/,
                                const InstalledTrigger& trigger) const override {
    return {Sql("DROP TRIGGER IF EXISTS {}", Identifier{trigger.name})};
  }

  // Trying the view stops a script before it creates triggers that could not run.
  std::vector<Sql> create_view(const Sql& name, const Sql& query) const override {
    return {Sql("CREATE OR REPLACE VIEW {} AS\n{}", name, query), definers::try_view(name)};
  }

  std::vector<Sql> drop_view(const std::string& home, const std::string& schema,
                             const std::string& view) const override {
    return {Sql("DROP VIEW IF EXISTS {}", state_dialect().name(home, schema, view))};
  }

  // The derived table makes the view read-only, and the optimiser merges it.
  std::vector<Sql> create_live_view(const std::string& home, const Table& table,
                                    const std::string& view, const Sql& rest) const override {
    const Sql rows = state_dialect().name(home, table.schema, table.name);
    return {
        Sql("CREATE OR REPLACE SQL SECURITY INVOKER VIEW {} AS\nSELECT {}.* FROM (SELECT * FROM "
            "{}) AS {}{}",
            state_dialect().name(home, table.schema, view), rows, rows, rows, rest)};
  }

  // A view stands in the way of no migration.
  std::vector<Sql> lift_live_view(const std::string& /*home*/, const std::string& /*schema*/,
                                  const std::string& /*view*/) const override {
    return {};
  }

  Definer choose_definer(Transaction& tx, const std::string& home,
                         const std::vector<std::string>& tables) const override {
    return definers::choose(tx, home, tables);
  }

  std::string with_definer(const std::string& statement, const Definer& definer) const override {
    return definers::name_in(statement, definer);
  }

  std::optional<std::string> definer_fault(
      Transaction& tx, const std::string& home,
      const std::vector<InstalledTrigger>& installed) const override {
    return definers::fault(tx, home, installed);
  }

  std::vector<InstalledTrigger> triggers(Transaction& tx, const std::string& home) const override {
    const Rows rows =
        tx.query(Sql("SELECT trigger_name, event_object_table, definer"
                     " FROM information_schema.triggers"
                     " WHERE trigger_schema = {} AND trigger_name REGEXP {}",
                     Value::text(home), own_trigger_pattern()));
    std::vector<InstalledTrigger> found;
    found.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      found.push_back({.name = std::string(rows.at(row, 0).bytes),
                       .table_schema = home,
                       .table = std::string(rows.at(row, 1).bytes),
                       .definer = std::string(rows.at(row, 2).bytes)});
    }
    return found;
  }

  std::vector<std::string> cautions(Transaction& tx) const override {
    const Rows row = tx.query(Sql("SELECT @@GLOBAL.log_bin AND @@GLOBAL.binlog_format <> 'ROW'"));
    if (row.at(0, 0).integer() == 0) return {};
    return {
        "binlog_format is not ROW, so the server makes each guard take a gap lock at REPEATABLE "
        "READ: erasures will wait for your writers, and writers that erase may deadlock; set "
        "binlog_format = ROW"};
  }

  // The variable outlives a rollback, which is harmless: the connection is Sexton's alone.
  void bypass_guards(Transaction& tx) const override { tx.execute(Sql("SET @sexton_at_work = 1")); }
};

}  // namespace

const TriggerDialect& trigger_dialect() {
  static const MySqlTriggerDialect instance;
  return instance;
}

}  // namespace sexton::sql::mysql
