#include "postgres/default_grants.h"

namespace sexton::sql::postgres {
namespace {

Sql revocation_note() {
  return Sql("'Sexton has revoked the default privileges.'");
}

// An object's comment records that its default grants were revoked. The comment on sexton_control
// has another use, so the comment on sexton_move stands for both tables.
Sql untreated_objects(const std::string& home) {
  return Sql(R"(
    SELECT o.* FROM pg_namespace n, LATERAL (
      SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END,
        c.oid::regclass::text, relname, relowner, relnamespace, relacl,
        CASE relkind WHEN 'S' THEN 'S' ELSE 'r' END,
        obj_description(CASE WHEN relname <> 'sexton_control' THEN c.oid ELSE (
          SELECT oid FROM pg_class WHERE relnamespace = n.oid AND relname = 'sexton_move') END,
          'pg_class')
      FROM pg_class c WHERE relnamespace = n.oid AND relkind IN ('r', 'S', 'v')
      UNION ALL
      SELECT 'FUNCTION', p.oid::regprocedure::text, proname, proowner, pronamespace, proacl, 'f',
        obj_description(p.oid, 'pg_proc')
      FROM pg_proc p WHERE pronamespace = n.oid AND prorettype = 'trigger'::regtype
    ) o (kind, name, bare_name, owner, space, acl, class, note)
    WHERE nspname = {} AND bare_name ~ '^sexton_' AND pg_has_role(owner, 'USAGE')
      AND strpos(coalesce(note, ''), {}) = 0)",
             Value::text(home), revocation_note());
}

}  // namespace

// An installation may be older than a default privilege, in which case the same privilege was
// granted on purpose. The grants on sexton_move tell the cases apart, since only a role that erases
// is granted anything on it. The owner of a partitioned table keeps its right to execute the
// guards.
Sql default_grants(const std::string& home) {
  return Sql(R"(
    WITH objects AS ({})
    SELECT replace(kind, 'VIEW', 'TABLE') AS kind, name,
      CASE WHEN p.grantee = 0 THEN 'PUBLIC' ELSE p.grantee::regrole::text END AS grantee,
      string_agg(DISTINCT privilege_type, ', ') AS privileges
    FROM objects o JOIN pg_default_acl ON defaclrole = owner AND defaclnamespace IN (0, space)
        AND defaclobjtype::text = class,
      unnest(defaclacl) given, aclexplode(ARRAY[given]) p
    WHERE acl @> given AND p.grantee <> owner AND NOT EXISTS (
      SELECT FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
      WHERE t.tgname = bare_name AND c.relkind = 'p' AND c.relowner = p.grantee) AND NOT (
      bare_name ~ '^sexton_(request|deleted|control|hold|lease|tombstone|deletion|batch|claim|sweep|audit|counter)$'
      AND EXISTS (SELECT FROM objects WHERE bare_name = 'sexton_move' AND (acl @> given) IS NOT TRUE))
    GROUP BY 1, 2, 3)",
             untreated_objects(home));
}

Sql default_grants_revocation(const std::string& home) {
  return Sql(R"(DECLARE item record;
BEGIN
  FOR item IN {}
  LOOP
    EXECUTE format('REVOKE %s ON %s %s FROM %s CASCADE', item.privileges, item.kind, item.name,
      item.grantee);
  END LOOP;
  FOR item IN {} AND bare_name <> 'sexton_control'
  LOOP
    EXECUTE format('COMMENT ON %s %s IS %L', item.kind, item.name, concat_ws(' ', item.note, {}));
  END LOOP;
END)",
             default_grants(home), untreated_objects(home), revocation_note());
}

Sql grants_copy(const std::string& home, const std::string& from, const std::string& to) {
  return Sql(R"(DECLARE item record;
BEGIN
  FOR item IN SELECT privilege_type,
      CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, aclexplode(relacl)
    WHERE nspname = {} AND relname = {} AND grantee <> relowner
  LOOP
    EXECUTE format('GRANT %s ON %I.%I TO %s', item.privilege_type, {}, {}, item.grantee);
  END LOOP;
END)",
             Value::text(home), Value::text(from), Value::text(home), Value::text(to));
}

}  // namespace sexton::sql::postgres
