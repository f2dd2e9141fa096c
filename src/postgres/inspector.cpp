#include "postgres/inspector.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <cmath>

#include "postgres/catalog.h"
#include "postgres/key_checks.h"
#include "postgres/replication.h"

namespace sexton::sql::postgres {
namespace {

// This many pages give an error of a few percent, and take under a second even when none is cached.
constexpr double sampled_pages = 1000;

class PostgresInspector final : public Inspector {
 public:
  PostgresInspector(Session& session, const Dialect& dialect)
      : session_(session), dialect_(dialect) {}

  Catalog catalog() override {
    std::string stamp = schema_stamp();
    Catalog catalog = read_catalog(session_);
    catalog.stamp = std::move(stamp);
    read_key_checks(session_, catalog);
    const Rows comments = session_.query(
        Sql("SELECT n.nspname, d.description FROM pg_class c"
            " JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_description d"
            " ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0"
            " WHERE c.relname = 'sexton_control' AND d.description ~ '^Sexton governs'"));
    for (std::size_t row = 0; row < comments.size(); ++row) {
      const std::vector<std::string> lines =
          absl::StrSplit(std::string(comments.at(row, 1).bytes), '\n');
      catalog.governed[std::string(comments.at(row, 0).bytes)] = {lines.begin() + 1, lines.end()};
    }
    return catalog;
  }

  // A foreign key is a set of triggers. The names are there for a migration that gives the name of
  // a table, a schema or a key's column to another one, while the key stays with the old one.
  std::string schema_stamp() override {
    const auto names = [](Pattern table, Pattern numbers) {
      return Sql(
          "ARRAY(SELECT attnum || ' ' || attname FROM pg_attribute"
          " WHERE attrelid = {} AND attnum = ANY ({}) ORDER BY attnum)",
          Sql(table), Sql(numbers));
    };
    const Sql sums(
        "SELECT concat_ws(' ', (SELECT sum(oid::bigint * ascii(tgenabled::text)) FROM pg_trigger),"
        " (SELECT sum(oid::bigint) FROM pg_rewrite WHERE ev_type <> '1'),"
        " (SELECT sum(hashtext(concat_ws(' ', oid, relnamespace::regnamespace, relname)))"
        " FROM pg_class WHERE relhastriggers OR relname = 'sexton_control'),"
        " (SELECT sum(hashtext(concat(oid, {}, {}))) FROM pg_constraint"
        " WHERE contype = 'f' AND conparentid = 0))",
        names("conrelid", "conkey"), names("confrelid", "confkey"));
    return std::string(session_.query(sums).at(0, 0).bytes);
  }

  // DDL writes new versions of catalog rows, while VACUUM and ANALYZE update them in place.
  std::string catalog_version(const std::vector<std::string>& schemas) override {
    std::vector<Sql> is_wanted{Sql("nspname = ANY (current_schemas(false))")};
    for (const std::string& schema : schemas)
      is_wanted.push_back(Sql("nspname = {}", Value::text(schema)));
    const auto sum = [](Pattern catalog, Pattern column, Pattern among) {
      return Sql(
          "(SELECT count(*) || ':' || sum(xmin::text::bigint) FROM {} WHERE {} IN (TABLE {}))",
          Sql(catalog), Sql(column), Sql(among));
    };
    const Sql sums(
        "WITH spaces AS (SELECT oid FROM pg_namespace WHERE {}),"
        " tables AS (SELECT oid FROM pg_class WHERE relnamespace IN (TABLE spaces))"
        " SELECT concat_ws(' ', {}, (SELECT count(*) FROM pg_index WHERE indisvalid"
        " AND indrelid IN (TABLE tables)), (SELECT count(*) FROM pg_class"
        " WHERE relrowsecurity AND row_security_active(oid)), {})",
        any_of(is_wanted),
        join({sum("pg_namespace", "oid", "spaces"), sum("pg_class", "relnamespace", "spaces"),
              sum("pg_proc", "pronamespace", "spaces"), sum("pg_attribute", "attrelid", "tables"),
              sum("pg_constraint", "connamespace", "spaces"),
              sum("pg_constraint", "confrelid", "tables"), sum("pg_trigger", "tgrelid", "tables"),
              sum("pg_rewrite", "ev_class", "tables"), sum("pg_inherits", "inhparent", "tables")}),
        may_skip_key_checks(session_.version()));
    return std::string(session_.query(sums).at(0, 0).bytes);
  }

  Instant now() override {
    const Sql clock("SELECT (date_part('epoch', clock_timestamp()) * 1000000)::bigint");
    return Instant(Duration(session_.query(clock).at(0, 0).integer()));
  }

  // A physical copy has its original's system identifier, but not its start time.
  Location location() override {
    const Sql server(
        "SELECT date_part('epoch', pg_postmaster_start_time())::bigint || ' ' || "
        "current_database()");
    return {session_.description(), std::string(session_.query(server).at(0, 0).bytes)};
  }

  // The savepoint lets the caller go on to rehearse other statements after a failure.
  void rehearse(const Sql& statement) override {
    session_.run("SAVEPOINT sexton_rehearsal");
    try {
      session_.query(Sql("EXPLAIN {}", statement));
    } catch (const Failure& failure) {
      if (failure.cause() != Cause::disconnected) end_rehearsal();
      throw;
    }
    end_rehearsal();
  }

  // A sample, unlike the planner's statistics, is never stale and knows any condition.
  std::int64_t estimate(Relation relation, const Sql& condition) override {
    const double pages = sizes(*relation.table).at(0, 0).real();
    const double share = pages > sampled_pages ? sampled_pages / pages : 1;
    const Rows hits = session_.query(
        Sql("SELECT count(*) FROM {} TABLESAMPLE SYSTEM ({}) REPEATABLE (0) WHERE {}",
            dialect_.relation(relation), Sql::trusted(fmt::format("{}", 100 * share)), condition));
    return std::llround(hits.at(0, 0).real() / share);
  }

  std::int64_t pages(const Table& table) override { return sizes(table).at(0, 1).integer(); }

  Replication replication() override { return read_replication(session_); }

  bool has_row_security(const Table& table) override {
    const Sql query("SELECT 1 FROM pg_class WHERE relrowsecurity AND oid = ANY ({})",
                    member_ids(table));
    return !session_.query(query).empty();
  }

  // The TRIGGER privilege would create a trigger, but only an owner can drop it again.
  std::vector<Right> rights_to_install(const std::string& home,
                                       const std::vector<const Table*>& guarded) override {
    const Rows role = session_.query(
        Sql("SELECT current_user, has_schema_privilege({}, 'CREATE')", Value::text(home)));
    const Identifier name{std::string(role.at(0, 0).bytes)};
    std::vector<Right> rights{
        {Sql("GRANT CREATE ON SCHEMA {} TO {};", Identifier{home}, name).show('"'),
         role.at(0, 1).bytes == "t"}};
    for (const Table* table : guarded) {
      const Rows owner = session_.query(
          Sql("SELECT pg_get_userbyid(relowner), pg_has_role(relowner, 'USAGE') FROM pg_class"
              " WHERE oid = {}::oid",
              Value::text(table->member_id)));
      if (owner.empty() || owner.at(0, 0).bytes == name.name) continue;
      const Sql grant("GRANT {} TO {};", Identifier{std::string(owner.at(0, 0).bytes)}, name);
      rights.push_back({grant.show('"'), owner.at(0, 1).bytes == "t"});
    }
    return rights;
  }

 private:
  void end_rehearsal() { session_.run("ROLLBACK TO sexton_rehearsal; RELEASE sexton_rehearsal"); }

  // The pages of all members, and of the largest.
  Rows sizes(const Table& table) {
    return session_.query(
        Sql("SELECT coalesce(sum(pages), 0), coalesce(max(pages), 0) FROM ("
            "SELECT pg_relation_size(id) / current_setting('block_size')::int AS pages"
            " FROM unnest({}) id) members",
            member_ids(table)));
  }

  Session& session_;
  const Dialect& dialect_;
};

}  // namespace

std::unique_ptr<Inspector> make_inspector(Session& session, const Dialect& dialect) {
  return std::make_unique<PostgresInspector>(session, dialect);
}

Sql member_ids(const Table& table) {
  std::string ids;
  for (const Table* member : table.members()) ids += (ids.empty() ? "" : ",") + member->member_id;
  return Sql("{}::oid[]", Value::text("{" + ids + "}"));
}

}  // namespace sexton::sql::postgres
