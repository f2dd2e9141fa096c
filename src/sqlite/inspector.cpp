#include "sqlite/inspector.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "sql/dialect.h"
#include "sqlite/catalog.h"

namespace sexton::sql::sqlite {
namespace {

// A sample is the first rows of each of some equal ranges of rowids: 20,000 rows for one estimate,
// and far fewer for the size of each table in the catalog.
constexpr std::int64_t rows_per_range = 200;
constexpr std::uint64_t ranges_for_estimate = 100;
constexpr std::uint64_t ranges_for_catalog = 4;

// The rows that are sampled from each end of a table that has no rowid.
constexpr std::int64_t rows_per_end = 10'000;

// Rowids can be further apart than a signed integer reaches.
std::uint64_t distance(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

std::int64_t advance(std::int64_t from, std::uint64_t steps) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(from) + steps);
}

class SqliteInspector final : public Inspector {
 public:
  explicit SqliteInspector(Database& db) : db_(db) {}

  Catalog catalog() override {
    std::string stamp = schema_stamp();
    Catalog catalog = read_catalog(db_);
    catalog.stamp = std::move(stamp);
    for (Table& table : catalog.tables) {
      table.estimated_rows = table.address.kind == Address::Kind::stable
                                 ? sample_ranges(table, all_of({}), ranges_for_catalog)
                                 : analysed_rows(table);
    }
    return catalog;
  }

  std::string schema_stamp() override {
    return std::string(db_.query(Sql("PRAGMA schema_version")).at(0, 0).bytes);
  }

  std::string catalog_version(const std::vector<std::string>& /*schemas*/) override {
    return schema_stamp();
  }

  Instant now() override { return system_clock().now(); }

  // SQLite has resolved the path's symbolic links. The inode stays when the file is renamed, or is
  // mounted at another path.
  Location location() override {
    const std::string path(db_.query(Sql("PRAGMA database_list")).at(0, 2).bytes);
    struct stat file = {};
    if (stat(path.c_str(), &file) != 0) return {path, path};
    return {path, fmt::format("{} {}", file.st_dev, file.st_ino)};
  }

  void rehearse(const Sql& statement) override { db_.check(statement); }

  std::int64_t estimate(Relation relation, const Sql& condition) override {
    const Table& table = *relation.table;
    if (table.address.kind != Address::Kind::stable) return sample_ends(table, condition);
    return sample_ranges(table, condition, ranges_for_estimate);
  }

  std::int64_t pages(const Table& /*table*/) override {
    throw Error(ErrorKind::failed, "SQLite has no physical addresses");
  }

 private:
  // What ANALYZE last counted, or -1.
  std::int64_t analysed_rows(const Table& table) {
    if (db_.query(Sql("SELECT 1 FROM pragma_table_info('sqlite_stat1')")).empty()) return -1;
    const Sql count(
        "SELECT coalesce(max(CAST(stat AS INTEGER)), -1) FROM sqlite_stat1 WHERE tbl = {}",
        Value::text(table.name));
    return db_.query(count).at(0, 0).integer();
  }

  // The first and last rowid from `from` to `to`, or NULLs.
  Rows rowid_bounds(const Table& table, std::int64_t from, std::int64_t to) {
    const Sql rowid = column(table.address.column);
    const Sql range("FROM {} WHERE {} BETWEEN {} AND {}", Identifier{table.name}, rowid,
                    Value::integer(from), Value::integer(to));
    return db_.query(
        Sql("SELECT (SELECT min({}) {}), (SELECT max({}) {})", rowid, range, rowid, range));
  }

  std::int64_t sample_ranges(const Table& table, const Sql& condition, std::uint64_t ranges) {
    const Rows bounds = rowid_bounds(table, INT64_MIN, INT64_MAX);
    if (bounds.at(0, 0).is_null()) return 0;
    const std::int64_t last = bounds.at(0, 1).integer();
    std::int64_t from = bounds.at(0, 0).integer();
    const std::uint64_t step =
        std::max<std::uint64_t>(distance(from, last) / ranges, rows_per_range - 1);
    double total = 0;
    while (distance(from, last) > step) {
      total += sample_range(table, condition, from, advance(from, step));
      from = advance(from, step + 1);
    }
    total += sample_range(table, condition, from, last);
    // Rowids that are dense at the start of a vast range promise more rows than the file can hold.
    return std::llround(std::min(total, most_rows()));
  }

  double sample_range(const Table& table, const Sql& condition, std::int64_t from,
                      std::int64_t to) {
    const Sql rowid = column(table.address.column);
    const Rows sample = db_.query(Sql(
        "SELECT count(*), total(hit), max(place) FROM (SELECT {} AS place,"
        " CASE WHEN {} THEN 1 END AS hit FROM {} WHERE {} BETWEEN {} AND {} ORDER BY 1 LIMIT {})",
        rowid, condition, Identifier{table.name}, rowid, Value::integer(from), Value::integer(to),
        Sql::number(rows_per_range)));
    const double hits = sample.at(0, 1).real();
    if (sample.at(0, 0).integer() < rows_per_range) return hits;
    const Rows bounds = rowid_bounds(table, from, to);
    const auto rowids_to = [&](Cell end) {
      return static_cast<double>(distance(bounds.at(0, 0).integer(), end.integer())) + 1;
    };
    return hits * rowids_to(bounds.at(0, 1)) / rowids_to(sample.at(0, 2));
  }

  // A row takes six bytes at the least.
  double most_rows() {
    const Sql rows("SELECT page_count * page_size / 6 FROM pragma_page_count, pragma_page_size");
    return db_.query(rows).at(0, 0).real();
  }

  std::int64_t sample_ends(const Table& table, const Sql& condition) {
    const Identifier name{table.name};
    const std::int64_t rows =
        table.estimated_rows > 2 * rows_per_end
            ? table.estimated_rows
            : db_.query(Sql("SELECT count(*) FROM {}", name)).at(0, 0).integer();
    if (rows <= 2 * rows_per_end) {
      return db_.query(Sql("SELECT count(*) FROM {} WHERE {}", name, condition)).at(0, 0).integer();
    }
    double hits = 0;
    for (const Sql& direction : {Sql("ASC"), Sql("DESC")}) {
      const Sql end("SELECT CASE WHEN {} THEN 1 END AS hit FROM {} ORDER BY {} {} LIMIT {}",
                    condition, name, column(*table.key().front()), direction,
                    Sql::number(rows_per_end));
      hits += db_.query(Sql("SELECT total(hit) FROM ({})", end)).at(0, 0).real();
    }
    return std::llround(hits / (2 * rows_per_end) * static_cast<double>(rows));
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<Inspector> make_inspector(Database& db) {
  return std::make_unique<SqliteInspector>(db);
}

}  // namespace sexton::sql::sqlite
