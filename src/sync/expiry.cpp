#include "sync/expiry.h"

#include "sql/inspector.h"
#include "store/stream_expiry.h"

namespace sexton::sync {

void delete_expired(erasure::Run& run) {
  if (!run.database.config.stream) return;
  while (true) {
    store::Names ids;
    run.database.read([&](sql::Transaction& tx) {
      ids = store::find_expired_answers(tx, run.store(),
                                        tx.inspector().now() - run.database.config.tombstone_ttl);
    });
    if (ids.empty()) return;
    run.batch([&](sql::Transaction& tx) {
      store::delete_answers(tx, run.store(), ids);
      return Counts();
    });
  }
}

}  // namespace sexton::sync
