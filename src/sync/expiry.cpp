#include "sync/expiry.h"

#include "sql/inspector.h"
#include "store/stream_expiry.h"

namespace sexton::sync {
namespace {

constexpr Duration sent_rows_kept = std::chrono::hours(1);

void delete_all(erasure::Run& run, store::StreamTable table, Instant cutoff) {
  const store::Store& store = run.store();
  while (true) {
    store::Names ids;
    run.database.read(
        [&](sql::Transaction& tx) { ids = store::find_expired_events(tx, store, table, cutoff); });
    if (ids.empty()) return;
    run.batch([&](sql::Transaction& tx) {
      store::delete_expired_events(tx, store, table, ids);
      return Counts();
    });
  }
}

}  // namespace

void delete_expired(erasure::Run& run) {
  if (!run.database.config.stream) return;
  Instant now;
  run.database.read([&](sql::Transaction& tx) { now = tx.inspector().now(); });
  const Instant cutoff = now - run.database.config.tombstone_ttl;
  delete_all(run, store::StreamTable::outbox, now - sent_rows_kept);
  delete_all(run, store::StreamTable::notice, cutoff);
  delete_all(run, store::StreamTable::answer, cutoff);
}

}  // namespace sexton::sync
