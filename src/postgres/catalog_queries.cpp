#include "postgres/catalog_queries.h"

#include "sql/trigger_names.h"

namespace sexton::sql::postgres {
namespace {

Sql user_tables() {
  return Sql(R"(
    SELECT c.oid, c.relname, c.relkind, c.reltuples, c.relpages, c.relrowsecurity, n.nspname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')
      AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')");
}

// A foreign key's own triggers are internal. Before version 15 so are a partition's copies of a
// user's trigger, but those belong to no constraint.
Sql tables_with_triggers(int event_bit, Pattern rule_event) {
  return Sql(R"(
    SELECT tgrelid FROM pg_trigger
    WHERE tgtype & {} <> 0 AND tgenabled <> 'D' AND (NOT tgisinternal OR tgconstraint = 0)
      AND tgname !~ {}
    UNION SELECT ev_class FROM pg_rewrite WHERE ev_type = {} AND ev_enabled <> 'D')",
             Sql::number(event_bit), own_trigger_pattern(), Sql(rule_event));
}

}  // namespace

// Before version 14, a table that was never analysed claims to have no rows.
Sql tables_query() {
  return Sql(R"(
    SELECT oid, nspname, relname, nspname = current_schema(), pg_table_is_visible(oid), relkind,
      CASE WHEN relkind = 'p' THEN 0 WHEN reltuples <= 0 AND relpages = 0 THEN -1
           ELSE reltuples::bigint END,
      relrowsecurity AND row_security_active(oid), oid IN ({}), oid IN ({})
    FROM ({}) tables ORDER BY nspname, relname)",
             tables_with_triggers(8, "'4'"), tables_with_triggers(16, "'2'"), user_tables());
}

Sql parents_query() {
  return Sql("SELECT inhrelid, inhparent FROM pg_inherits ORDER BY inhrelid, inhseqno");
}

// Given no table, pg_get_expr takes no lock. From version 18, NOT NULL may be declared NOT VALID.
Sql columns_query() {
  return Sql(R"(
    WITH RECURSIVE domains (oid, base, modifier, not_null) AS (
      SELECT oid, typbasetype, typtypmod, typnotnull FROM pg_type WHERE typtype = 'd'
      UNION ALL
      SELECT d.oid, t.typbasetype, t.typtypmod, d.not_null OR t.typnotnull
      FROM domains d JOIN pg_type t ON t.oid = d.base AND t.typtype = 'd'
    ), bases AS (
      SELECT d.* FROM domains d JOIN pg_type t ON t.oid = d.base AND t.typtype <> 'd'
    )
    SELECT a.attrelid, a.attname, format_type(t.oid, coalesce(b.modifier, a.atttypmod)),
      CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname END,
      CASE WHEN NOT o.collisdeterministic
           THEN o.collnamespace::regnamespace::text || '.' || quote_ident(o.collname) END,
      b.not_null IS TRUE OR a.attnotnull AND (a.attrelid, a.attnum) NOT IN (
        SELECT conrelid, conkey[1] FROM pg_constraint WHERE contype = 'n' AND NOT convalidated
          AND conrelid <> 0),
      a.attgenerated <> '', a.attidentity <> '',
      CASE WHEN a.attgenerated = '' THEN pg_get_expr(coalesce(d.adbin, own.typdefaultbin), 0) END,
      CASE WHEN a.attgenerated = 'v' THEN pg_get_expr(d.adbin, d.adrelid) END,
      t.typcategory IN ('A', 'C', 'G', 'R')
        OR t.typname IN ('json', 'jsonb', 'hstore', 'xml', 'tsvector')
    FROM ({}) tables
      JOIN pg_attribute a ON a.attrelid = tables.oid AND a.attnum > 0 AND NOT a.attisdropped
      JOIN pg_type own ON own.oid = a.atttypid
      LEFT JOIN bases b ON b.oid = a.atttypid
      JOIN pg_type t ON t.oid = coalesce(b.base, a.atttypid)
      LEFT JOIN pg_collation o ON o.oid = a.attcollation
      LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
    ORDER BY a.attrelid, a.attnum)",
             user_tables());
}

// Printing a predicate would lock its table, so "column IS NOT NULL" is recognised in the tree.
Sql indexes_query() {
  return Sql(R"(
    SELECT i.indrelid, c.relname, i.indisprimary, i.indisunique AND i.indpred IS NULL,
      i.indpred IS NOT NULL AND NOT coalesce(
        substring(i.indpred::text FROM
          '^[{]NULLTEST :arg [{]VAR :varno 1 :varattno ([0-9]+) [^}]*[}] :nulltesttype 1 ')::int2
        = ANY (i.indkey), false),
      CASE WHEN a.attcollation = i.indcollation[k] THEN a.attname END,
      m.amname = 'btree' AND o.opcdefault
    FROM pg_index i
      JOIN pg_class c ON c.oid = i.indexrelid
      JOIN pg_am m ON m.oid = c.relam AND m.amname IN ('btree', 'hash')
      CROSS JOIN generate_series(0, i.indnkeyatts - 1) k
      JOIN pg_opclass o ON o.oid = i.indclass[k]
      LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[k]
    WHERE i.indisvalid AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace)
    ORDER BY i.indrelid, c.relname, k)");
}

Sql inner_indexes_query() {
  return Sql(R"(
    SELECT i.indrelid, c.relname, a.attname
    FROM pg_index i
      JOIN pg_class c ON c.oid = i.indexrelid
      JOIN pg_am m ON m.oid = c.relam
      JOIN pg_opclass o ON o.oid = i.indclass[0]
      LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0]
    WHERE i.indisvalid AND i.indpred IS NULL
      AND (i.indkey[0] = 0 OR m.amname = 'gin' AND o.opcname = 'array_ops')
    ORDER BY i.indrelid, c.relname)");
}

Sql foreign_keys_query(int version) {
  return Sql(R"(
    SELECT c.conrelid, c.conname, c.confrelid, c.confdeltype, a.attname, r.attname, {}, {},
      c.condeferred
    FROM pg_constraint c
      CROSS JOIN unnest(c.conkey, c.confkey) WITH ORDINALITY k (own, referred, place)
      JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = k.own
      JOIN pg_attribute r ON r.attrelid = c.confrelid AND r.attnum = k.referred
    WHERE c.contype = 'f' AND c.conparentid = 0
    ORDER BY c.conrelid, c.conname, k.place)",
             version >= 150000 ? Sql("k.own = ANY (c.confdelsetcols)") : Sql("false"),
             version >= 180000 ? Sql("c.conperiod") : Sql("false"));
}

}  // namespace sexton::sql::postgres
