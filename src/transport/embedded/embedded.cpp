#include "transport/embedded/embedded.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/clock.h"
#include "transport/embedded/file.h"
#include "transport/embedded/readers.h"

namespace sexton::transport::embedded {
namespace {

using sql::Sql;

constexpr std::size_t messages_per_insert = 200;

// Old events are removed in short transactions, and for a short time after each read, so that a
// file with years of them delays neither the writers nor the reader.
constexpr std::int64_t events_removed_at_once = 1000;
constexpr Duration longest_trim = std::chrono::milliseconds(200);

class Embedded final : public Stream {
 public:
  Embedded(const config::Config& config, const config::Stream& settings)
      : place_(settings.place),
        file_({settings.url, config.folder, settings.place},
              [this](sql::Connection& db) { prepare(db); }),
        readers_(config, settings),
        partition_{settings.topic, 0},
        topic_(sql::Value::text(settings.topic)) {}

  void send(const std::vector<Message>& messages) override {
    file_.use(writing, [&](sql::Transaction& tx) {
      std::int64_t next = extent(tx).end;
      for (std::span rest(messages); !rest.empty();) {
        const auto part = rest.first(std::min(rest.size(), messages_per_insert));
        rest = rest.subspan(part.size());
        std::vector<Sql> rows;
        for (const Message& each : part) {
          rows.push_back(Sql("({}, {}, {}, {})", topic_, Sql::number(next++),
                             sql::Value::text(each.key), sql::Value::text(each.payload)));
        }
        tx.execute(Sql("INSERT INTO sexton_event (topic, number, key, payload) VALUES {}",
                       sql::join(rows)));
      }
    });
  }

  Extents extents() override {
    Extents all;
    file_.use({.read_only = true}, [&](sql::Transaction& tx) { all[partition_] = extent(tx); });
    return all;
  }

  Page read(const Offsets& from, const Offsets& /*until*/, std::size_t most) override {
    Page page{.next = from};
    std::int64_t& next = page.next.at(partition_);
    if (!is_registered_) mirror(from);
    file_.use({.read_only = true}, [&](sql::Transaction& tx) {
      if (next < extent(tx).first)
        throw Unavailable(
            fmt::format("the stream {} has just removed event {}", file_.name(), next));
      page.records = read_records(tx, partition_, next, most);
    });
    if (!page.records.empty()) next = page.records.back().offset + 1;
    return page;
  }

  bool may_have_more() override {
    try {
      const std::int64_t before = end_;
      return file_.is_open() && extents().at(partition_).end != before;
    } catch (const Error&) {
      return false;
    }
  }

  void mirror(const Offsets& offsets) override {
    try {
      const Extent now = extents().at(partition_);
      const std::int64_t removable = readers_.record(offsets.at(partition_), now.end);
      is_registered_ = true;
      // The newest event always stays, since writers take the next number from it.
      trim(now.first, std::min(removable, now.end - 1));
    } catch (const Error&) {
      return;  // The events stay for now, and `cautions` reports a lasting cause.
    }
  }

  bool exists() override { return file_.exists(); }

  std::vector<std::string> cautions(Duration /*absence*/) override {
    extents();
    try {
      readers_.check();
      return {};
    } catch (const Error& error) {
      return {
          fmt::format("this service cannot record how far it has read, so the stream may keep "
                      "its events for ever, or remove old ones that it has not read: {}",
                      error.what())};
    }
  }

 private:
  void trim(std::int64_t first, std::int64_t end) {
    const Duration deadline = system_clock().elapsed() + longest_trim;
    while (first < end && system_clock().elapsed() < deadline) {
      first = std::min(first + events_removed_at_once, end);
      file_.use(writing, [&](sql::Transaction& tx) {
        tx.execute(Sql("DELETE FROM sexton_event WHERE topic = {} AND number < {}", topic_,
                       Sql::number(first)));
      });
    }
  }

  Extent extent(sql::Transaction& tx) {
    const sql::Rows row =
        tx.query(Sql("SELECT coalesce((SELECT min(number) FROM sexton_event WHERE topic = {}), 0),"
                     " coalesce((SELECT max(number) + 1 FROM sexton_event WHERE topic = {}), 0)",
                     topic_, topic_));
    end_ = row.at(0, 1).integer();
    return {row.at(0, 0).integer(), end_};
  }

  void prepare(sql::Connection& db) {
    const sql::Rows tables = sql::read(
        db,
        Sql("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name = 'sexton_event'"));
    if (!tables.empty() && tables.at(0, 0).bytes != "sexton_event") {
      throw place_.error(file_.name() + " is a database with tables of its own",
                         "give the stream a file to itself");
    }
    if (!tables.empty()) return;
    readers_.reset();
    db.execute(Sql("PRAGMA query_only = off"));
    db.query(Sql("PRAGMA journal_mode = wal"));
    sql::Transaction tx(db, writing);
    tx.execute(
        Sql("CREATE TABLE IF NOT EXISTS sexton_event (topic TEXT NOT NULL, number INTEGER NOT "
            "NULL, key TEXT, payload TEXT, UNIQUE (topic, number))"));
    tx.commit();
  }

  Place place_;
  File file_;
  Readers readers_;
  Partition partition_;
  Sql topic_;
  bool is_registered_ = false;  // as a reader
  std::int64_t end_ = 0;        // as last seen
};

}  // namespace

std::unique_ptr<Stream> open(const config::Config& config, const config::Stream& settings) {
  return std::make_unique<Embedded>(config, settings);
}

}  // namespace sexton::transport::embedded
