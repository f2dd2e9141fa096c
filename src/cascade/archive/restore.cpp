#include "cascade/archive/restore.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/ids.h"
#include "cascade/archive/reader.h"
#include "sql/connect.h"
#include "sql/copier.h"
#include "sql/dialect.h"
#include "sql/inspector.h"

namespace sexton::cascade::archive {
namespace {

using sql::Sql;

// Inserts block nobody who was there first, so they can wait longer than deletes do.
constexpr Duration lock_wait = std::chrono::seconds(5);

void verify(const BatchFile& batch) {
  if (file_sha256(batch.path) != batch.sha256) throw damaged(batch.path, "its checksum is wrong");
}

Layout layout_of(const sql::Catalog& catalog, const Section& section, const Path& file) {
  const auto table = std::ranges::find_if(catalog.tables, [&](const sql::Table& each) {
    const bool in_schema =
        section.schema.empty() ? each.label == each.name : each.schema == section.schema;
    return in_schema && each.name == section.name && !each.is_view;
  });
  const Place place{file.string()};
  if (table == catalog.tables.end()) {
    throw place.error(fmt::format("the database has no table {}", section.table));
  }
  Layout layout{&*table};
  for (const std::string& name : section.columns) {
    layout.columns.push_back(table->column(name));
    if (layout.columns.back() != nullptr) continue;
    throw place.error(fmt::format("{} no longer has the column {}", section.table, name),
                      "add it again, or restore into a database with the old schema");
  }
  return layout;
}

std::string describe_row(const Piece& piece, std::size_t row) {
  std::string text = piece.layout->table->label;
  for (const std::size_t place : piece.layout->key()) {
    text += fmt::format(", {} = {}", piece.layout->columns[place]->name,
                        sql::show(piece.rows.at(row, place)));
  }
  return text;
}

// Counts what a restore would do. The rows that it would have written by then are noted on disk.
class Forecast {
 public:
  Forecast() : scratch_(sql::open_scratch()), notes_(*scratch_) {
    notes_.execute(Sql("CREATE TABLE note (id PRIMARY KEY, content, copies) WITHOUT ROWID"));
  }

  void add(const Piece& piece, const std::vector<Presence>& found, bool committed) {
    const sql::Table& table = *piece.layout->table;
    const std::vector<std::size_t> places = piece.layout->key();
    const sql::Rows keys = project(piece.rows, places);
    RestoreCounts& counts = report.tables[table.family().label];
    for (std::size_t row = 0; row < piece.rows.size(); ++row) {
      const std::string content = sha256(piece.rows.fingerprint(row, 0, piece.rows.width()));
      const std::string key =
          is_keyed(places, piece.rows, row) ? keys.fingerprint(row, 0, keys.width()) : content;
      const sql::Value id = sql::Value::blob(table.label + '\0' + key);
      const sql::Rows note =
          notes_.query(Sql("SELECT content, copies FROM note WHERE id = {}", id));
      const bool differs = found[row].differs || (!note.empty() && note.at(0, 0).bytes != content);
      const std::int64_t noted = note.empty() ? 0 : note.at(0, 1).integer();
      // In a batch that may have been rolled back, this is the same row before a later update.
      if (differs && committed) {
        if (report.first_conflict.empty()) report.first_conflict = describe_row(piece, row);
        ++counts.conflicts;
      } else if (differs || found[row].identical + noted >= piece.copies[row]) {
        ++counts.present;
      } else {
        ++counts.restored;
        notes_.execute(Sql("REPLACE INTO note VALUES ({}, {}, {})", id, sql::Value::blob(content),
                           sql::Value::integer(noted + 1)));
      }
    }
  }

  RestoreReport report;

 private:
  std::unique_ptr<sql::Connection> scratch_;
  sql::Transaction notes_;
};

// Inserts what is missing of one batch.
class Writer {
 public:
  Writer(sql::Transaction& tx, RestoreReport& report, bool committed)
      : tx_(tx), report_(report), committed_(committed) {}

  void write(const std::vector<Piece>& pieces, bool cyclic) {
    std::vector<Piece> missing;
    std::vector<sql::Insertion> insertions;
    for (const Piece& piece : pieces) {
      Piece wanted = missing_of(piece);
      if (wanted.rows.empty()) continue;
      insertions.push_back(insertion_of(wanted));
      missing.push_back(std::move(wanted));
    }
    if (insertions.empty()) return;
    if (cyclic) {
      tx_.dialect().copier().insert_cycle(tx_, insertions);
    } else {
      for (const sql::Insertion& each : insertions) {
        tx_.execute(sql::insert_statement(tx_.dialect(), each));
      }
    }
    for (const Piece& piece : missing) read_back(piece);
  }

 private:
  Piece missing_of(const Piece& piece) {
    const std::vector<Presence> found = look_up(tx_, *piece.layout, piece.rows);
    std::unordered_map<std::string, std::int64_t> taken;
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < piece.rows.size(); ++row) {
      std::int64_t& before = taken[piece.rows.fingerprint(row, 0, piece.rows.width())];
      if (found[row].differs || found[row].identical + before >= piece.copies[row]) continue;
      ++before;
      rows.push_back(row);
    }
    RestoreCounts& counts = report_.tables[piece.layout->table->family().label];
    counts.restored += std::ssize(rows);
    const std::int64_t conflicts =
        committed_ ? std::ranges::count(found, true, &Presence::differs) : 0;
    counts.conflicts += conflicts;
    counts.present += std::ssize(piece.rows) - std::ssize(rows) - conflicts;
    return {piece.layout, piece.rows.pick(rows)};
  }

  static sql::Insertion insertion_of(const Piece& piece) {
    sql::Columns written = piece.layout->columns;
    std::erase_if(written, [](const sql::Column* column) { return column->generated; });
    return {piece.layout->table, written,
            project(piece.rows, piece.layout->places(sql::names_of(written)))};
  }

  // A trigger, or a column whose type has changed, can store other values than it was given.
  void read_back(const Piece& piece) {
    report_.tables[piece.layout->table->family().label].altered +=
        std::ranges::count(look_up(tx_, *piece.layout, piece.rows), 0, &Presence::identical);
  }

  sql::Transaction& tx_;
  RestoreReport& report_;
  bool committed_;
};

}  // namespace

RestoreCounts RestoreReport::total() const {
  RestoreCounts sum;
  for (const auto& [label, counts] : tables) {
    sum.restored += counts.restored;
    sum.present += counts.present;
    sum.conflicts += counts.conflicts;
    sum.altered += counts.altered;
  }
  return sum;
}

Restorer::Restorer(const std::vector<Manifest>& runs, Surroundings surroundings)
    : surroundings_(std::move(surroundings)), db_(surroundings_.connect()) {
  catalog_ = sql::Transaction(*db_, {.read_only = true}).inspector().catalog();
  const std::string& engine = db_->dialect().traits().name;
  for (const Manifest& run : runs) {
    if (run.engine != engine) {
      throw Place{run.folder.string()}.error(
          fmt::format("these rows are from {}, and the database is {}", run.engine, engine));
    }
    for (const BatchFile& batch : run.batches) {
      verify(batch);
      layouts_of(batch);
      batches_.push_back(batch);
    }
  }
  std::ranges::sort(batches_, std::greater(), &BatchFile::time);
}

RestoreReport Restorer::plan() {
  Forecast forecast;
  for (const BatchFile& batch : batches_) {
    read_in_file_order(batch, layouts_of(batch), [&](const std::vector<Piece>& pieces, bool) {
      for (const Piece& piece : pieces) {
        sql::Transaction tx(*db_, {.read_only = true, .lock_wait = lock_wait});
        forecast.add(piece, look_up(tx, *piece.layout, piece.rows), batch.committed);
      }
    });
  }
  return forecast.report;
}

void Restorer::run() {
  const Duration start = surroundings_.clock.elapsed();
  done_.complete = false;
  for (const BatchFile& batch : batches_) {
    if (surroundings_.stop) return;
    try {
      restore(batch);
    } catch (const sql::Failure& failure) {
      throw Error(ErrorKind::failed,
                  fmt::format("cannot restore {}: {}", batch.path.string(), failure.what()),
                  failure.cause() == sql::Cause::rejected
                      ? "bring back the rows that these refer to first, and then run this again"
                      : "run this again once that is put right; no row comes back twice");
    }
    surroundings_.observer.progress({.activity = "restore",
                                     .rows = done_.total().restored,
                                     .elapsed = surroundings_.clock.elapsed() - start});
  }
  done_.complete = true;
}

std::vector<Layout> Restorer::layouts_of(const BatchFile& batch) const {
  std::vector<Layout> layouts;
  layouts.reserve(batch.sections.size());
  for (const Section& each : batch.sections)
    layouts.push_back(layout_of(catalog_, each, batch.path));
  return layouts;
}

void Restorer::restore(const BatchFile& batch) {
  RestoreReport report = done_;
  sql::Transaction tx(*db_, {.lock_wait = lock_wait});
  Writer writer(tx, report, batch.committed);
  read_parents_first(batch, layouts_of(batch), [&](const std::vector<Piece>& pieces, bool cyclic) {
    writer.write(pieces, cyclic);
  });
  tx.commit();
  done_ = std::move(report);
}

}  // namespace sexton::cascade::archive
