#include "mysql/inspector.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "mysql/catalog.h"
#include "mysql/grants.h"
#include "mysql/key_checks.h"
#include "mysql/literals.h"
#include "mysql/replication.h"

namespace sexton::sql::mysql {
namespace {

// The server has no TABLESAMPLE, so a sample is this many short walks along the key.
constexpr std::int64_t sample_walks = 100;
constexpr std::int64_t sample_rows = 10'000;

constexpr std::array to_install{"SELECT", "INSERT", "UPDATE",     "DELETE",
                                "CREATE", "DROP",   "CREATE VIEW"};

struct Sample {
  std::int64_t rows = 0;
  std::int64_t hits = 0;
};

class MySqlInspector final : public Inspector {
 public:
  MySqlInspector(Session& session, const Dialect& dialect, std::string address)
      : session_(session), dialect_(dialect), address_(std::move(address)), innodb_keys_(session) {}

  Catalog catalog() override {
    std::string stamp = schema_stamp();
    Catalog catalog = read_catalog(session_);
    catalog.stamp = std::move(stamp);
    innodb_keys_.set_key_checks(catalog);
    for (const Table& table : catalog.tables) {
      if (table.name == "sexton_control") catalog.governed[table.schema] = {table.schema};
    }
    return catalog;
  }

  // MariaDB opens every table of the schemas that a query covers, which takes seconds on a server
  // with thousands. So other databases are looked at only as often as a tenth of the time allows.
  std::string schema_stamp() override {
    constexpr int time_per_look = 10;
    const auto started = std::chrono::steady_clock::now();
    if (started >= next_look_elsewhere_) {
      stamp_elsewhere_ = stamp_of(
          Sql("NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys', DATABASE())"));
      next_look_elsewhere_ = started + (std::chrono::steady_clock::now() - started) * time_per_look;
    }
    return stamp_of(Sql("= DATABASE()")) + '/' + stamp_elsewhere_ + '/' + innodb_keys_.stamp();
  }

  // Each schema has queries of its own, since MariaDB narrows its search only for one equality.
  std::string catalog_version(const std::vector<std::string>& schemas) override {
    const std::string own(session_.query(Sql("SELECT DATABASE()")).at(0, 0).bytes);
    std::string version = version_of(own);
    for (const std::string& schema : schemas) {
      if (schema != own && !schema.empty()) version += '/' + version_of(schema);
    }
    return version;
  }

  // The server denies a table to a user with no right to it, whether or not the table exists.
  std::optional<std::string> grant_to_see_installation(const std::string& schema) override {
    try {
      session_.query(Sql("SELECT 1 FROM {}.sexton_control LIMIT 0", Identifier{schema}));
    } catch (const Failure& failure) {
      if (failure.kind() == ErrorKind::transient) throw;
      if (failure.cause() == Cause::denied) return grant_on_schema("SELECT", schema);
    }
    return std::nullopt;
  }

  // The upper bits of UUID_SHORT are the server's ID and start time. Containers of two environments
  // often agree in all the rest.
  Location location() override {
    const Sql server(
        "SELECT CONCAT_WS(' ', UUID_SHORT() >> 24, HEX(@@hostname), @@port, HEX(@@datadir),"
        " HEX(DATABASE()))");
    return {address_, std::string(session_.query(server).at(0, 0).bytes)};
  }

  Instant now() override {
    const Sql query("SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))");
    return Instant(Duration(session_.query(query).at(0, 0).integer()));
  }

  void rehearse(const Sql& statement) override { session_.rehearse(statement); }

  std::int64_t estimate(Relation relation, const Sql& condition) override {
    const Table& table = *relation.table;
    const Columns key = table.key();
    const Sql select("SELECT ({}) IS TRUE AS hit FROM {}", condition, dialect_.relation(relation));
    // The sample is read in stored order, because an index that covers the condition would return
    // its lowest values first.
    const Sql order = key.empty() ? Sql("USE INDEX ()") : Sql("ORDER BY {}", order_of(key));
    Sample sample = take(Sql("{} {} LIMIT {}", select, order, Sql::number(sample_rows)));
    if (sample.rows < sample_rows) return sample.hits;
    if (!key.empty() && key.front()->type_class == TypeClass::integer) {
      sample = take(spread_walks(table, select, order));
    }
    const double share = static_cast<double>(sample.hits) /
                         static_cast<double>(std::max<std::int64_t>(sample.rows, 1));
    return std::llround(share * static_cast<double>(std::max(table.estimated_rows, sample_rows)));
  }

  std::int64_t pages(const Table& table) override {
    throw Failure(Cause::invalid, "MySQL does not address the pages of " + table.label);
  }

  Replication replication() override { return read_replication(session_); }

  bool is_local(const Table& table) override { return table.on_search_path; }

  std::vector<Right> rights_to_install(const std::string& home,
                                       const std::vector<const Table*>& guarded) override {
    const Grants grants(session_.query(Sql("SHOW GRANTS")));
    const auto is_granted = [&](std::string_view each) { return grants.on_schema(each, home); };
    std::vector<Right> rights{
        {grant_on_schema(fmt::format("{}", fmt::join(to_install, ", ")), home),
         std::ranges::all_of(to_install, is_granted)}};
    if (guarded.empty()) return rights;
    const Sql distrusts("SELECT @@GLOBAL.log_bin AND NOT @@GLOBAL.log_bin_trust_function_creators");
    if (session_.query(distrusts).at(0, 0).integer() != 0) {
      rights.push_back({"SET GLOBAL log_bin_trust_function_creators = 1;", is_granted("SUPER")});
    }
    for (const Table* table : guarded) {
      rights.push_back({dialect_.grant("TRIGGER", *table), grants.on_table("TRIGGER", *table)});
    }
    return rights;
  }

 private:
  // `schemas` completes a condition on a schema's name. MariaDB lists a key's action only to a user
  // with more rights than SELECT and DELETE, so the key's columns are read too.
  std::string stamp_of(const Sql& schemas) {
    const Sql sums(
        "SELECT CONCAT_WS(' ', (SELECT SUM(CRC32(CONCAT_WS(' ', table_schema, table_name,"
        " constraint_name, column_name, referenced_table_name, referenced_column_name)))"
        " FROM information_schema.key_column_usage WHERE table_schema {}"
        " AND (referenced_table_name IS NOT NULL OR table_name = 'sexton_control')),"
        " (SELECT SUM(CRC32(CONCAT_WS(' ', table_name, constraint_name, delete_rule)))"
        " FROM information_schema.referential_constraints WHERE constraint_schema {}),"
        " (SELECT SUM(CRC32(CONCAT_WS(' ', event_object_table, trigger_name)))"
        " FROM information_schema.triggers WHERE event_object_schema {}))",
        schemas, schemas, schemas);
    return std::string(session_.query(sums).at(0, 0).bytes);
  }

  std::string version_of(const std::string& schema) {
    const Sql is_schema("= {}", Value::text(schema));
    const auto sum = [&](Pattern table, Pattern columns) {
      return Sql(
          "(SELECT SUM(CRC32(CONCAT_WS(' ', table_name, {}))) FROM information_schema.{}"
          " WHERE table_schema {})",
          Sql(columns), Sql(table), is_schema);
    };
    const Sql sums(
        "SELECT CONCAT_WS(' ', {}, {}, {})", sum("tables", "table_type, engine"),
        sum("columns",
            "column_name, column_type, collation_name, is_nullable, column_default, extra"),
        sum("statistics", "index_name, seq_in_index, column_name, non_unique, sub_part"));
    return stamp_of(is_schema) + ' ' + std::string(session_.query(sums).at(0, 0).bytes);
  }

  std::string grant_on_schema(const std::string& privileges, const std::string& schema) const {
    const std::string_view account = session_.account();
    const std::size_t at = account.rfind('@');
    return Sql("GRANT {} ON {}.* TO {}@{};", Sql::trusted(privileges), Identifier{schema},
               Identifier{std::string(account.substr(0, at))},
               Identifier{std::string(account.substr(at + 1))})
        .show('`');
  }

  static Sql order_of(const Columns& key) {
    std::vector<Sql> columns;
    columns.reserve(key.size());
    for (const Column* each : key) columns.push_back(column(*each));
    return join(columns);
  }

  // Auto-increment keys grow with time, so a sample of the first rows would hold only the oldest.
  Sql spread_walks(const Table& table, const Sql& select, const Sql& order) {
    const Sql first = column(*table.key().front());
    const Rows ends = session_.query(Sql("SELECT IFNULL(MIN({}), 0), IFNULL(MAX({}), 0) FROM {}",
                                         first, first, qualified(table)));
    const double low = ends.at(0, 0).real();
    const double step = (ends.at(0, 1).real() - low) / sample_walks;
    std::vector<Sql> walks;
    for (int i = 0; i < sample_walks; ++i) {
      walks.push_back(Sql("({} WHERE {} >= {} {} LIMIT {})", select, first,
                          Sql::trusted(fmt::format("{:.0f}", low + step * (i + 0.5))), order,
                          Sql::number(sample_rows / sample_walks)));
    }
    return join(walks, " UNION ALL ");
  }

  Sample take(const Sql& rows) {
    const Rows sums =
        session_.query(Sql("SELECT COUNT(*), IFNULL(SUM(hit), 0) FROM ({}) AS sample", rows));
    return {.rows = sums.at(0, 0).integer(), .hits = sums.at(0, 1).integer()};
  }

  Session& session_;
  const Dialect& dialect_;
  std::string address_;
  InnoDbKeys innodb_keys_;
  std::string stamp_elsewhere_;  // of the server's other databases
  std::chrono::steady_clock::time_point next_look_elsewhere_;
};

}  // namespace

std::unique_ptr<Inspector> make_inspector(Session& session, const Dialect& dialect,
                                          std::string address) {
  return std::make_unique<MySqlInspector>(session, dialect, std::move(address));
}

}  // namespace sexton::sql::mysql
