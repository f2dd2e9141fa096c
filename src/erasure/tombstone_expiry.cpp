#include "erasure/tombstone_expiry.h"

#include "store/deletion_queries.h"
#include "store/moves.h"
#include "store/requests.h"

namespace sexton::erasure {
namespace {

constexpr std::int64_t claims_expired_at_once = 10'000;

}  // namespace

void note_reused_ids(Run& run) {
  while (true) {
    store::Ids ids;
    run.database.read([&](sql::Transaction& tx) { ids = store::find_reused(tx, run.store()); });
    if (ids.empty()) return;
    run.urgent([&](sql::Transaction& tx) {
      store::AuditLog log = run.database.audit_log(tx);
      store::Transitions transitions = run.database.transitions(tx, log);
      for (store::Tombstone& each :
           store::read_tombstones(tx, run.store(), ids, sql::Lock::wait, store::Era::both))
        transitions.apply(each, store::input::IdReused());
      transitions.save();
      store::forget_reuse(tx, run.store(), ids);
      return Counts();
    });
  }
}

void expire_tombstones(Run& run) {
  const store::Store& store = run.store();
  for (bool more = true; more;) {
    run.batch([&](sql::Transaction& tx) {
      store::Transitions transitions(tx, store);
      const store::Ids due = store::find_expired(tx, store, transitions.now());
      store::Tombstones tombstones = transitions.lock(due);
      std::erase_if(tombstones, [](const store::Tombstone& each) {
        return each.protocol_state.is_open() || !each.expire_at;
      });
      if (!store::delete_some_claims(tx, store, store::ids_of(tombstones),
                                     claims_expired_at_once)) {
        for (store::Tombstone& each : tombstones) transitions.apply(each, store::input::Expired());
        transitions.save();
      }
      const Instant ttl_ago = transitions.now() - run.database.config.tombstone_ttl;
      more = store::delete_rejected_requests(tx, store, ttl_ago) || !due.empty();
      return Counts();
    });
  }
}

}  // namespace sexton::erasure
