#include "transport/embedded/readers.h"

#include <algorithm>

#include "base/clock.h"

namespace sexton::transport::embedded {
namespace {

using sql::Sql;

// The topic's end is sampled this often in a retention, so an event stays at most 1% too long.
constexpr int samples_per_retention = 100;

Sql microseconds(Instant time) {
  return Sql::number(time.time_since_epoch().count());
}

// A commit that a power cut loses only makes events stay longer, so none waits for the disk.
void prepare_readers(sql::Connection& db) {
  db.execute(Sql("PRAGMA query_only = off"));
  db.query(Sql("PRAGMA journal_mode = wal"));
  db.execute(Sql("PRAGMA synchronous = normal"));
  sql::Transaction tx(db, writing);
  tx.execute(
      Sql("CREATE TABLE IF NOT EXISTS reader (topic TEXT NOT NULL, service TEXT NOT NULL,"
          " next_number INTEGER NOT NULL, retention_us INTEGER NOT NULL,"
          " gone_at_us INTEGER NOT NULL, PRIMARY KEY (topic, service))"));
  tx.execute(
      Sql("CREATE TABLE IF NOT EXISTS sample (topic TEXT NOT NULL, end_number INTEGER NOT NULL,"
          " taken_at_us INTEGER NOT NULL, PRIMARY KEY (topic, end_number))"));
  tx.commit();
}

}  // namespace

Readers::Readers(const config::Config& config, const config::Stream& settings)
    : file_({settings.url + "-readers", config.folder, settings.place}, prepare_readers),
      topic_(sql::Value::text(settings.topic)),
      service_(config.service),
      retention_(settings.retention),
      absence_(settings.retention + config.tombstone_ttl) {}

std::int64_t Readers::record(std::int64_t next, std::int64_t end) {
  std::int64_t removable = 0;
  file_.use(writing, [&](sql::Transaction& tx) {
    const Instant now = system_clock().now();
    tx.execute(Sql("REPLACE INTO reader VALUES ({}, {}, {}, {}, {})", topic_,
                   sql::Value::text(service_), Sql::number(next), Sql::number(retention_.count()),
                   microseconds(now + absence_)));
    tx.execute(
        Sql("DELETE FROM reader WHERE topic = {} AND gone_at_us < {}", topic_, microseconds(now)));
    tx.execute(
        Sql("INSERT OR IGNORE INTO sample SELECT {}, {}, {} WHERE NOT EXISTS"
            " (SELECT 1 FROM sample WHERE topic = {} AND taken_at_us > {})",
            topic_, Sql::number(end), microseconds(now), topic_,
            microseconds(now - retention_ / samples_per_retention)));
    const sql::Rows all = tx.query(
        Sql("SELECT min(next_number), max(retention_us) FROM reader WHERE topic = {}", topic_));
    removable =
        std::min(all.at(0, 0).integer(), old_enough(tx, now - Duration(all.at(0, 1).integer())));
  });
  return removable;
}

// Returns the topic's end as of `cutoff`, and deletes the samples from before that one.
std::int64_t Readers::old_enough(sql::Transaction& tx, Instant cutoff) const {
  const std::int64_t end = tx.query(Sql("SELECT coalesce(max(end_number), 0) FROM sample"
                                        " WHERE topic = {} AND taken_at_us <= {}",
                                        topic_, microseconds(cutoff)))
                               .at(0, 0)
                               .integer();
  tx.execute(
      Sql("DELETE FROM sample WHERE topic = {} AND end_number < {}", topic_, Sql::number(end)));
  return end;
}

void Readers::reset() {
  if (!file_.exists()) return;
  file_.use(writing, [](sql::Transaction& tx) {
    tx.execute(Sql("DELETE FROM reader"));
    tx.execute(Sql("DELETE FROM sample"));
  });
}

void Readers::check() {
  file_.use(writing, [](sql::Transaction& /*tx*/) {});
}

}  // namespace sexton::transport::embedded
