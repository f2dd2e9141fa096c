#include "postgres/live_views.h"

#include "base/ids.h"
#include "postgres/search_path.h"
#include "postgres/state_dialect.h"

// A live view reads the claims as its owner, and the table through an inner view that reads as the
// current role.
namespace sexton::sql::postgres::live_views {
namespace {

struct Names {
  Names(const std::string& home, const std::string& schema, const std::string& view) {
    const std::string digest = sha256(schema + '\t' + view).substr(0, 16);
    outer = state_dialect().name(home, schema, view);
    inner = state_dialect().name(home, home, "sexton_rows_" + digest);
    lifted = state_dialect().name(home, home, "sexton_lifted_" + digest);
  }

  Sql outer;
  Sql inner;   // a view, and before version 15 a function too
  Sql lifted;  // a function, which exists only while the view is lifted
};

Sql text_of(const Sql& name) {
  return Value::text(spell(name, state_dialect(), '"'));
}

// Before version 15 only a function reads as the current role, and the planner inlines this one.
Sql create_inner(const Sql& inner, const Sql& source) {
  const Sql all("SELECT * FROM {}", source);
  return Sql(
      "IF current_setting('server_version_num')::int >= 150000 THEN\n"
      "  CREATE OR REPLACE VIEW {} WITH (security_invoker) AS {};\nELSE\n"
      "  CREATE OR REPLACE FUNCTION {}() RETURNS SETOF {} LANGUAGE sql STABLE AS {};\n"
      "  GRANT EXECUTE ON FUNCTION {}() TO PUBLIC;\n"
      "  CREATE OR REPLACE VIEW {} AS SELECT * FROM {}();\nEND IF",
      inner, all, inner, source, dollar_quoted(all), inner, inner, inner);
}

}  // namespace

// A view cannot be replaced once a column has another name or type, or has gone. It is then made
// anew in the same transaction, with the grants that it had.
Sql create(const std::string& home, const Table& table, const std::string& view, const Sql& rest) {
  const Names names(home, table.schema, view);
  const Identifier alias{table.name};
  const Sql outer("CREATE OR REPLACE VIEW {} AS\nSELECT {}.* FROM {} AS {}{}", names.outer, alias,
                  names.inner, alias, rest);
  const Sql both("{};\n{}",
                 create_inner(names.inner, state_dialect().name(home, table.schema, table.name)),
                 with_search_path(home, outer));
  const Sql block(R"(DECLARE sexton_grants text;
BEGIN
FOR sexton_try IN 1..2 LOOP
BEGIN
{};
EXIT;
EXCEPTION WHEN invalid_table_definition OR invalid_function_definition THEN
  IF sexton_try = 2 THEN RAISE; END IF;
  SELECT string_agg(format('GRANT %s ON %s TO %s%s;', privilege_type, oid::regclass,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '')
    INTO sexton_grants FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass({});
  {};
END;
END LOOP;
IF sexton_grants IS NOT NULL THEN EXECUTE sexton_grants; END IF;
DROP FUNCTION IF EXISTS {}();
END)",
                  both, text_of(names.outer), join(drop(home, table.schema, view), ";\n  "),
                  names.lifted);
  return Sql("DO {}", dollar_quoted(block));
}

// The server records no dependency for a function's body, so the inner view is made to read the
// table through one. It goes on working through a change of a column's type.
Sql lift(const std::string& home, const std::string& schema, const std::string& view) {
  const Names names(home, schema, view);
  const Sql function("{}()", names.lifted);
  const Sql block(R"(DECLARE sexton_path text := current_setting('search_path');
BEGIN
IF to_regclass({}) IS NULL OR to_regprocedure({}) IS NOT NULL THEN RETURN; END IF;
PERFORM set_config('search_path', 'pg_catalog', true);
EXECUTE format('CREATE FUNCTION %s RETURNS SETOF %s LANGUAGE sql STABLE AS %L', {}, {},
  pg_get_viewdef(to_regclass({})));
PERFORM set_config('search_path', sexton_path, true);
GRANT EXECUTE ON FUNCTION {} TO PUBLIC;
CREATE OR REPLACE VIEW {} AS SELECT * FROM {};
END)",
                  text_of(names.inner), text_of(function), text_of(function), text_of(names.inner),
                  text_of(names.inner), function, names.inner, function);
  return Sql("DO {}", dollar_quoted(block));
}

// The outer view goes first and alone, so that no view of the application's is dropped with it.
std::vector<Sql> drop(const std::string& home, const std::string& schema, const std::string& view) {
  const Names names(home, schema, view);
  return {Sql("DROP VIEW IF EXISTS {}", names.outer),
          Sql("DROP VIEW IF EXISTS {} CASCADE", names.inner),
          Sql("DROP FUNCTION IF EXISTS {}()", names.inner)};
}

}  // namespace sexton::sql::postgres::live_views
