#include "postgres/trigger_dialect.h"

#include <algorithm>
#include <map>

#include "postgres/live_views.h"
#include "postgres/search_path.h"
#include "postgres/state_dialect.h"
#include "sql/trigger_names.h"

namespace sexton::sql::postgres {
namespace {

Sql guards_apply() {
  return Sql("current_setting('sexton.at_work', true) IS DISTINCT FROM 'on'");
}

// The errors that a migration can cause in a check. The last two come from a constant, such as a
// mark's value, that its column's type no longer has.
Sql schema_has_changed() {
  return Sql(
      "undefined_column OR undefined_table OR undefined_function OR invalid_text_representation OR "
      "invalid_datetime_format");
}

// The condition that a check's probe finds a claim. The planner might hash all the claims for an
// EXISTS, but it runs this subquery for each row.
Sql may_apply(const std::string& home, const Check& check) {
  const Sql is_claimed("(SELECT true FROM {} AS sexton_c WHERE {} LIMIT 1)",
                       state_dialect().name(home, home, "sexton_claim"), check.probe);
  return all_of({check.first, check.probe.empty() ? Sql() : is_claimed});
}

// Ends the trigger if no check can apply, as is nearly always so. In a statement's trigger, the
// inserted rows are given the name NEW.
Sql early_return(const std::string& home, const Trigger& trigger, const Sql& result) {
  std::map<std::string, Sql> distinct;
  std::vector<Sql> firsts;
  for (const Check& check : trigger.checks) {
    distinct[may_apply(home, check).show('"')] = may_apply(home, check);
    if (!check.first.empty()) firsts.push_back(check.first);
  }
  std::vector<Sql> conditions;
  conditions.reserve(distinct.size());
  for (const auto& [text, condition] : distinct) conditions.push_back(condition);
  Sql any = any_of(conditions);
  Sql tests;
  if (trigger.may_wait_for_statement) {
    any = Sql("EXISTS (SELECT FROM sexton_new AS new WHERE {})", any);
  } else if (firsts.size() == trigger.checks.size()) {
    tests = Sql("    IF {} IS NOT TRUE THEN RETURN {}; END IF;\n", any_of(firsts), result);
  }
  return Sql(
      "  BEGIN\n{}    IF {} IS NOT TRUE THEN RETURN {}; END IF;\n"
      "  EXCEPTION WHEN {} THEN NULL;\n    WHEN datatype_mismatch THEN DISCARD PLANS;\n  END;\n",
      tests, any, result, schema_has_changed());
}

Sql check_row(const std::string& home, const Check& check) {
  Sql action("{};", join(check.statements, ";\n      "));
  if (check.statements.empty()) {
    action = Sql("RAISE SQLSTATE '23S01' USING MESSAGE = concat('sexton: ', {}, {});",
                 check.probe.empty() ? Sql("''") : Sql("sexton_who"), Value::text(check.complaint));
  }
  if (check.probe.empty()) {
    const Sql applies = check.statements.empty() ? Sql() : guards_apply();
    return Sql("    IF {} THEN\n      {}\n    END IF;\n", all_of({check.first, applies}), action);
  }
  return Sql(
      "    IF {} AND {} THEN\n      SELECT {} || ' ' || {} INTO sexton_who {} LIMIT 1;\n"
      "      IF FOUND THEN\n      {}\n      END IF;\n    END IF;\n",
      guards_apply(), all_of({check.first}), claimed_type(), claimed_id(),
      claims_of(state_dialect(), home, check), action);
}

// A session keeps the plan of an expression with the types that NEW had, so after a change of a
// column's type the check is planned and run again.
Sql check_block(const std::string& home, const Trigger& trigger, const Check& check) {
  Sql work = check_row(home, check);
  if (trigger.may_wait_for_statement) {
    work = Sql("    FOR NEW IN SELECT * FROM sexton_new AS new WHERE {} LOOP\n{}    END LOOP;\n",
               may_apply(home, check), work);
  }
  return Sql(
      "  FOR sexton_try IN 1..2 LOOP BEGIN\n{}    EXIT;\n  EXCEPTION WHEN {} THEN EXIT;\n"
      "    WHEN datatype_mismatch THEN DISCARD PLANS;\n  END; END LOOP;\n",
      work, schema_has_changed());
}

// Whether Sexton's own writes, such as a million marks, need not call the trigger's function.
bool ignores_sexton(const Trigger& trigger) {
  const auto binds_sexton = [](const Check& check) {
    return check.probe.empty() && check.statements.empty();
  };
  return trigger.event == Trigger::Event::remove ||
         (trigger.event == Trigger::Event::update &&
          std::ranges::none_of(trigger.checks, binds_sexton));
}

Sql function_body(const std::string& home, const Trigger& trigger) {
  const Sql result = trigger.event == Trigger::Event::remove ? Sql("OLD") : Sql("NEW");
  Sql steps;
  if (trigger.table.starts_with("sexton_") && trigger.table_schema == home) {
    for (const Check& check : trigger.checks) steps += check_row(home, check);
  } else {
    steps = early_return(home, trigger, result);
    for (const Check& check : trigger.checks) steps += check_block(home, trigger, check);
  }
  // The %TYPE makes a script that could not create the tables fail to create the guards too.
  return Sql(
      "#variable_conflict use_column\nDECLARE sexton_who {}.entity_id%TYPE;\n"
      "BEGIN\n{}  RETURN {};\nEND",
      state_dialect().name(home, home, "sexton_claim"), steps, result);
}

// A new partition gets its parent's triggers, and whoever adds it must be able to execute them.
Sql grant_to_partitions_owner(const Sql& function, const Sql& table) {
  const Sql block(
      "DECLARE sexton_owner regrole;\nBEGIN\n"
      "SELECT relowner INTO sexton_owner FROM pg_class WHERE oid = to_regclass({})"
      " AND relkind = 'p';\n"
      "IF FOUND THEN EXECUTE format('GRANT EXECUTE ON FUNCTION %s() TO %s', {}, sexton_owner);"
      " END IF;\nEND",
      Value::text(spell(table, state_dialect(), '"')),
      Value::text(spell(function, state_dialect(), '"')));
  return Sql("DO {}", dollar_quoted(block));
}

class PostgresTriggerDialect final : public TriggerDialect {
 public:
  Sql coming_id(const Table& /*table*/, const Column& column) const override {
    return Sql("NEW.{}", Identifier{column.name});
  }

  // A request's time is that of its transaction's start.
  Sql is_own_request(const std::string& home) const override {
    return Sql(
        "EXISTS (SELECT FROM {} AS sexton_q WHERE sexton_q.id = -sexton_c.deletion"
        " AND sexton_q.created_at = now())",
        state_dialect().name(home, home, "sexton_request"));
  }

  // The function runs as its owner, so that every role is guarded and none needs a grant.
  // Sequential scans are off because plans are cached: one that was made for an empty table of
  // claims would go on scanning a full one.
  std::vector<Sql> create_trigger(const std::string& home, const Trigger& trigger) const override {
    const bool needs_path = std::ranges::any_of(trigger.checks, &Check::needs_search_path);
    const Sql function = state_dialect().name(home, home, trigger.name);
    const Sql table = state_dialect().name(home, trigger.table_schema, trigger.table);
    const Sql creation(
        "CREATE OR REPLACE FUNCTION {}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER"
        "\nSET search_path {} SET enable_seqscan = off SET jit = off AS {}",
        function,
        needs_path ? Sql("FROM CURRENT SET timezone = 'UTC'") : Sql("= pg_catalog, pg_temp"),
        dollar_quoted(function_body(home, trigger)));
    Sql firing("FOR EACH ROW");
    if (ignores_sexton(trigger)) firing += Sql(" WHEN ({})", guards_apply());
    if (trigger.may_wait_for_statement)
      firing = Sql("REFERENCING NEW TABLE AS sexton_new FOR EACH STATEMENT");
    return {needs_path ? with_search_path(home, creation) : creation,
            Sql("REVOKE ALL ON FUNCTION {}() FROM PUBLIC", function),
            grant_to_partitions_owner(function, table),
            Sql("DROP TRIGGER IF EXISTS {} ON {}", Identifier{trigger.name}, table),
            Sql("CREATE TRIGGER {} {} ON {} {} EXECUTE FUNCTION {}()", Identifier{trigger.name},
                timing_of(trigger), table, firing, function)};
  }

  std::vector<Sql> drop_trigger(const std::string& home,
                                const InstalledTrigger& trigger) const override {
    return {Sql("DROP FUNCTION IF EXISTS {}() CASCADE",
                state_dialect().name(home, home, trigger.name))};
  }

  std::vector<Sql> create_view(const Sql& name, const Sql& query) const override {
    return {Sql("CREATE OR REPLACE VIEW {} AS\n{}", name, query)};
  }

  std::vector<Sql> drop_view(const std::string& home, const std::string& schema,
                             const std::string& view) const override {
    return live_views::drop(home, schema, view);
  }

  std::vector<Sql> create_live_view(const std::string& home, const Table& table,
                                    const std::string& view, const Sql& rest) const override {
    return {live_views::create(home, table, view, rest)};
  }

  std::vector<Sql> lift_live_view(const std::string& home, const std::string& schema,
                                  const std::string& view) const override {
    return {live_views::lift(home, schema, view)};
  }

  // A function whose table was dropped is listed too, as a trigger that is not enabled. So is one
  // that would keep its table's new owner from adding a partition.
  std::vector<InstalledTrigger> triggers(Transaction& tx, const std::string& home) const override {
    const Rows rows = tx.query(Sql(R"(
        SELECT p.proname, min(s.nspname) FILTER (WHERE t.tgparentid = 0),
          min(c.relname) FILTER (WHERE t.tgparentid = 0),
          coalesce(bool_and(t.tgenabled IN ('O', 'A') AND (c.relkind <> 'p' OR t.tgparentid <> 0
            OR has_function_privilege(c.relowner, p.oid, 'EXECUTE'))), false)::int
        FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
          LEFT JOIN pg_trigger t ON t.tgfoid = p.oid LEFT JOIN pg_class c ON c.oid = t.tgrelid
          LEFT JOIN pg_namespace s ON s.oid = c.relnamespace
        WHERE n.nspname = {} AND p.proname ~ {} AND p.prorettype = 'trigger'::regtype
        GROUP BY p.proname)",
                                   Value::text(home), own_trigger_pattern()));
    std::vector<InstalledTrigger> found;
    found.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      found.push_back({.name = std::string(rows.at(row, 0).bytes),
                       .table_schema = std::string(rows.at(row, 1).bytes),
                       .table = std::string(rows.at(row, 2).bytes),
                       .enabled = rows.at(row, 3).integer() == 1});
    }
    return found;
  }

  void bypass_guards(Transaction& tx) const override {
    tx.query(Sql("SELECT set_config('sexton.at_work', 'on', true)"));
  }
};

}  // namespace

const TriggerDialect& trigger_dialect() {
  static const PostgresTriggerDialect instance;
  return instance;
}

}  // namespace sexton::sql::postgres
