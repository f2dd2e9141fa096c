#include "postgres/members.h"

#include <fmt/core.h>

#include <algorithm>

#include "postgres/dialect.h"

namespace sexton::sql::postgres {
namespace {

constexpr double sampled_bytes = 100 * 8192;

}  // namespace

Sql oid_of(const Table& table) {
  return Sql("{}::oid", Value::text(table.member_id));
}

Sql member_rows(const Table& member, const Table& table, const Sql& sample) {
  return Sql("ONLY {} AS {}{}", qualified_name(member), Identifier{table.name}, sample);
}

PageSample page_sample(std::int64_t bytes) {
  const double share = sampled_bytes / std::max(double(bytes), sampled_bytes);
  return {
      Sql(" TABLESAMPLE SYSTEM ({}) REPEATABLE (0)", Sql::trusted(fmt::format("{}", 100 * share))),
      share};
}

Sql is_sealed(const Sql& table) {
  return Sql(
      "EXISTS (SELECT FROM pg_constraint WHERE conrelid = {} AND convalidated"
      " AND conname ~ ('^' || {} || '[0-9]+_' || {} || '$'))",
      table, Value::text(std::string(seal_prefix)), table);
}

// TRUNCATE fires no trigger for a row, and copying survivors back would fire those for an insert.
// The three bits are INSERT, DELETE and TRUNCATE.
std::optional<std::string> obstacle_of(Transaction& tx, const Table& table, const Sql& more) {
  const Rows found = tx.query(Sql(R"(
    WITH below AS (SELECT relid FROM pg_partition_tree({}) UNION SELECT {}::regclass),
      related AS (SELECT relid FROM below UNION SELECT relid FROM pg_partition_ancestors({}))
    SELECT * FROM (
    SELECT 1, 'has the trigger ' || quote_ident(tgname) FROM pg_trigger
    WHERE tgrelid IN (TABLE related) AND tgtype & (4 | 8 | 32) <> 0 AND tgenabled <> 'D'
      AND (NOT tgisinternal OR tgconstraint = 0)
      AND tgname !~ '^sexton_root_[0-9a-f]+$' AND NOT (tgname ~ '^sexton_'
        AND pg_get_triggerdef(oid) || (SELECT prosrc FROM pg_proc WHERE oid = tgfoid)
          ~ 'sexton[.]at_work')
    UNION ALL
    SELECT 2, 'has the rule ' || quote_ident(rulename) FROM pg_rewrite
    WHERE ev_class IN (TABLE related) AND ev_type = '4' AND ev_enabled <> 'D'
    UNION ALL
    {}
    UNION ALL
    SELECT 4, format('is in the logical publication %I, whose subscribers would keep the rows',
                     pubname)
    FROM pg_publication_tables
    WHERE (schemaname, tablename) IN (
      SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE c.oid IN (TABLE related))
    UNION ALL
    SELECT 5, format('needs its owner''s role: %s belongs to %s', oid::regclass, relowner::regrole)
    FROM pg_class WHERE oid IN (TABLE below) AND NOT pg_has_role(relowner, 'USAGE')
    ) found (rank, phrase) WHERE phrase IS NOT NULL ORDER BY 1, 2 LIMIT 1)",
                                  oid_of(table), oid_of(table), oid_of(table), more));
  if (found.empty()) return std::nullopt;
  return std::string(found.at(0, 1).bytes);
}

Sql partition_obstacles() {
  return Sql(R"(
    SELECT 3, format('is referred to by the foreign key %I of %s', conname, conrelid::regclass)
    FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND confrelid IN (TABLE related))");
}

// NOWAIT would never get the lock on a table that is always in use.
void wait_briefly(Transaction& tx, Duration most) {
  tx.query(
      Sql("SELECT set_config('lock_timeout', least(setting::int, {})::text, true)"
          " FROM pg_settings WHERE name = 'lock_timeout'",
          Sql::number(std::chrono::ceil<std::chrono::milliseconds>(most).count())));
}

void lock_member(Transaction& tx, const Table& member, Pattern mode) {
  const Sql name = qualified_name(member);
  tx.execute(Sql("LOCK TABLE ONLY {} IN {} MODE", name, Sql(mode)));
  // The column is read through JSON, because version 13 does not have it.
  const Sql is_leaving("coalesce((to_jsonb(i) ->> 'inhdetachpending')::boolean, false)");
  for (const Table* each = &member; each->parent != nullptr; each = each->parent) {
    const Sql is_member(
        "SELECT 1 FROM pg_inherits i WHERE inhrelid = {} AND inhrelid = {}::regclass"
        " AND inhparent = {} AND (NOT {} OR {})",
        oid_of(*each), Value::text(qualified_name(*each).show('"')), oid_of(*each->parent),
        is_leaving, is_sealed(oid_of(*each)));
    if (!tx.query(is_member).empty()) continue;
    throw Failure(Cause::rejected, each->label + " has been detached, or is about to be");
  }
  if (const auto obstacle = obstacle_of(tx, member, partition_obstacles())) {
    throw Failure(Cause::rejected, fmt::format("{} {}", member.label, *obstacle));
  }
}

}  // namespace sexton::sql::postgres
