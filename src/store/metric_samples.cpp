#include "store/metric_samples.h"

#include "store/schema.h"
#include "store/table_name.h"
#include "store/tombstones.h"

namespace sexton::store {
namespace {

using sql::Sql;
using Type = sql::StateColumn::Type;

}  // namespace

std::vector<sql::StateTable> signal_tables() {
  return {{"sexton_sample",
           {{"series", Type::id, required},
            {"taken_at", Type::time, required},
            {"reading", Type::integer, required}},
           {"series", "taken_at"},
           {{{"taken_at"}}}},
          {"sexton_run",
           {{"id", Type::serial, required},
            {"policy", Type::id, required},
            {"began_at", Type::time, required},
            {"took_ms", Type::integer, required},
            {"complete", Type::integer, required},
            {"blocked", Type::integer, required},
            {"counts", Type::text},
            {"fault", Type::text},
            {"notes", Type::text}},
           {"id"},
           {{{"policy", "id"}}}},
          {"sexton_idempotency",
           {{"digest", Type::name, required},
            {"request_digest", Type::name, required},
            {"request_id", Type::name, required},
            {"created_at", Type::time, required},
            {"busy_until", Type::time},
            {"status", Type::integer},
            {"response", Type::text}},
           {"digest"},
           {{{"created_at"}}}}};
}

void save_sample(sql::Transaction& tx, const Store& store, Instant now, const Sample& sample) {
  const Instant interval = now - now.time_since_epoch() % between_samples;
  Values rows(3);
  for (const auto& [series, reading] : sample) rows << series << interval << reading;
  store.insert(tx, "sample", {"series", "taken_at", "reading"}, rows,
               store.state_dialect().on_conflict({"series", "taken_at"}, {}));
  tx.execute(Sql("DELETE FROM {} WHERE taken_at < {}", store.table("sample"),
                 value_of(now - samples_kept)));
}

std::map<std::string, Series> read_samples(sql::Transaction& tx, const Store& store, Instant from) {
  const sql::Rows rows =
      tx.query(Sql("SELECT series, taken_at, reading FROM {} WHERE taken_at >= {}",
                   store.table("sample"), value_of(from)));
  std::map<std::string, Series> history;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string series;
    Instant taken_at;
    std::int64_t reading = 0;
    Fields(rows, row) >> series >> taken_at >> reading;
    history[series][taken_at] = reading;
  }
  return history;
}

std::optional<std::int64_t> median_sample(sql::Transaction& tx, const Store& store,
                                          const std::string& series, Instant until,
                                          std::size_t least) {
  const std::vector<std::int64_t> readings = numbers_in(
      tx.query(Sql("SELECT reading FROM {} WHERE series = {} AND taken_at < {} ORDER BY reading",
                   store.table("sample"), sql::Value::text(series), value_of(until))));
  if (readings.size() < least) return std::nullopt;
  return readings.at(readings.size() / 2);
}

std::int64_t count_unfinished_deletions(sql::Transaction& tx, const Store& store,
                                        std::optional<Instant> due_before) {
  return count_by_state(tx, store,
                        Sql("status IN ('pending', 'blocked', 'confirmed', 'restoring'){}",
                            due_before ? Sql(" AND purge_at < {}", value_of(*due_before)) : Sql()));
}

}  // namespace sexton::store
