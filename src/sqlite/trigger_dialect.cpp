#include "sqlite/trigger_dialect.h"

#include "base/error.h"
#include "sql/trigger_names.h"
#include "sqlite/state_dialect.h"

namespace sexton::sql::sqlite {
namespace {

// sexton_pass has a row only inside Sexton's own transactions. It is an ordinary table because
// triggers cannot read a temporary one.
Sql guards_apply() {
  return Sql("NOT EXISTS (SELECT 1 FROM sexton_pass)");
}

Sql refusal(const std::string& message) {
  return Sql("RAISE(ABORT, {})", Value::text("sexton: " + message));
}

class SqliteTriggerDialect final : public TriggerDialect {
 public:
  // The trigger sees -1 for a rowid that SQLite has yet to choose.
  Sql coming_id(const Table& table, const Column& column) const override {
    const Identifier id{column.name};
    const Sql next = table.reuses_ids ? Sql("(SELECT coalesce(max({}), 0) + 1 FROM {})", id,
                                            Identifier{table.name})
                                      : Sql("NULL");
    return Sql("(CASE NEW.{} WHEN -1 THEN {} ELSE NEW.{} END)", id, next, id);
  }

  Sql replacing_session() const override { return Sql("0"); }

  bool triggers_change_rows() const override { return false; }

  bool has_branches() const override { return false; }

  std::vector<Sql> create_trigger(const std::string& home, const Trigger& trigger) const override {
    Sql condition = guards_apply();
    Sql body;
    for (const Check& check : trigger.checks) {
      if (check.statements.empty()) {
        body += Sql("  {};\n", refusal_of(home, trigger, check));
        continue;
      }
      ensure(trigger.checks.size() == 1, "a trigger that writes has one check");
      const Sql claimed("EXISTS (SELECT 1 {})", claims_of(state_dialect(), home, check));
      condition = all_of({check.first, check.probe.empty() ? Sql() : claimed, condition});
      body = Sql("  {};\n", join(check.statements, ";\n  "));
    }
    return {Sql("CREATE TRIGGER IF NOT EXISTS {} {} ON {}\nWHEN {}\nBEGIN\n{}END",
                Identifier{trigger.name}, timing_of(trigger), Identifier{trigger.table}, condition,
                body)};
  }

  std::vector<Sql> drop_trigger(const std::string& /*home*/,
                                const InstalledTrigger& trigger) const override {
    return {Sql("DROP TRIGGER IF EXISTS {}", Identifier{trigger.name})};
  }

  std::vector<Sql> create_view(const Sql& name, const Sql& query) const override {
    return {Sql("DROP VIEW IF EXISTS {}", name), Sql("CREATE VIEW {} AS\n{}", name, query)};
  }

  std::vector<Sql> drop_view(const std::string& home, const std::string& schema,
                             const std::string& view) const override {
    return {Sql("DROP VIEW IF EXISTS {}", state_dialect().name(home, schema, view))};
  }

  std::vector<Sql> create_live_view(const std::string& /*home*/, const Table& table,
                                    const std::string& view, const Sql& rest) const override {
    const Identifier rows{table.name};
    return create_view(Identifier{view}, Sql("SELECT {}.* FROM {}{}", rows, rows, rest));
  }

  // No table can be renamed while any view names one that is missing, as happens in a rebuild.
  std::vector<Sql> lift_live_view(const std::string& home, const std::string& schema,
                                  const std::string& view) const override {
    return drop_view(home, schema, view);
  }

  // A trigger follows its table when that is renamed, as a migration that rebuilds one may do.
  std::vector<InstalledTrigger> triggers(Transaction& tx,
                                         const std::string& /*home*/) const override {
    const Rows rows =
        tx.query(Sql("SELECT name, tbl_name FROM sqlite_schema WHERE type = 'trigger'"));
    std::vector<InstalledTrigger> found;
    found.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!is_own_trigger(rows.at(row, 0).bytes)) continue;
      found.push_back({.name = std::string(rows.at(row, 0).bytes),
                       .table = std::string(rows.at(row, 1).bytes)});
    }
    return found;
  }

  void bypass_guards(Transaction& tx) const override {
    tx.execute(Sql("INSERT INTO sexton_pass VALUES (1)"));
  }

  void end_bypass(Transaction& tx) const override { tx.execute(Sql("DELETE FROM sexton_pass")); }

 private:
  // RAISE takes only a literal, so there is a message for each entity type, and none names the ID.
  static Sql refusal_of(const std::string& home, const Trigger& trigger, const Check& check) {
    if (check.probe.empty()) {
      return Sql("SELECT {} WHERE {}", refusal(check.complaint), all_of({check.first}));
    }
    Sql cases;
    for (const std::string& type : trigger.entity_types) {
      cases +=
          Sql(" WHEN {} THEN {}", Value::text(type), refusal("this " + type + check.complaint));
    }
    return Sql("SELECT CASE {}{} ELSE {} END\n    {} AND {}", claimed_type(), cases,
               refusal("an entity" + check.complaint), claims_of(state_dialect(), home, check),
               all_of({check.first}));
  }
};

}  // namespace

const TriggerDialect& trigger_dialect() {
  static const SqliteTriggerDialect instance;
  return instance;
}

}  // namespace sexton::sql::sqlite
