#include "store/due_work.h"

#include <vector>

#include "store/shared_holds.h"
#include "store/table_name.h"
#include "store/tombstones.h"

namespace sexton::store {

using sql::Sql;

DueWork read_due_work(sql::Transaction& tx, const Store& store, const DueCriteria& criteria) {
  DueWork due;
  std::vector<bool*> flags;
  std::vector<Sql> probes;
  const auto probe = [&](bool& flag, const std::string& name, const Sql& condition) {
    flags.push_back(&flag);
    probes.push_back(Sql("(SELECT 1 FROM {} WHERE {} LIMIT 1)", store.table(name), condition));
  };
  const Sql now = value_of(criteria.now);
  const Sql recorded = value_of(Stage::recorded);
  const Sql marked = value_of(Stage::marked);
  const Sql local = value_of(Phase::local);
  const Sql cleared = value_of(Phase::cleared);
  const Sql is_locked("(coalesce(note, '') = {})", sql::Value::text(locked_note));
  const Sql may_purge("status = 'pending' AND stage = {} AND purge_at <= {} AND NOT {}", marked,
                      now, is_locked);
  probe(due.has_new_work, "request", Sql("status = 'new'"));
  probe(due.has_new_work, "move", sql::all_of({}));
  probe(due.has_new_work, "late_search", sql::all_of({}));
  probe(due.has_new_work, "batch",
        Sql("status IN ('pending', 'blocked') AND stage = {} AND NOT {}", recorded, is_locked));
  probe(due.has_stuck_work, "batch",
        Sql("status = 'pending' AND stage = {} AND {}", recorded, is_locked));
  probe(due.has_stuck_work, "batch",
        Sql("status = 'pending' AND stage = {} AND phase IN ({}, {}) AND purge_at <= {} AND {}",
            marked, local, cleared, now, is_locked));
  probe(due.has_new_work, "batch", Sql("{} AND phase = {}", may_purge, local));
  probe(due.has_stuck_work, "batch",
        Sql("status IN ('blocked', 'confirmed', 'restoring') AND source <> 'retention'"));
  probe(due.has_expired, "batch",
        Sql("expired = 0 AND expire_at <= {} AND phase IN ({}, {})", now, local,
            value_of(Phase::finished)));
  probe(due.has_expired, "request",
        Sql("status = 'rejected' AND created_at < {}",
            value_of(criteria.now - criteria.tombstone_ttl)));
  probe(due.has_orphan_work, "orphan_alarm", Sql("due_at <= {}", now));
  if (const auto& stream = criteria.stream) {
    probe(due.has_sync_work, "batch", Sql("{} AND phase = {}", may_purge, cleared));
    probe(due.has_sync_work, "batch", stream->awaits_review);
    probe(due.has_sync_work, "resend", sql::all_of({}));
    probe(due.has_sync_work, "outbox", Sql("status = 'pending'"));
    probe(due.has_sync_work, "control", any_hold_work(store));
    probe(due.has_sync_work, "stream",
          Sql("changes > 0 OR alert IS NOT NULL OR announced_at IS NULL OR announced_at <= {}",
              value_of(criteria.now - stream->announce_every)));
    probes.push_back(
        Sql("(SELECT coalesce(sum(next_offset), 0) FROM {})", store.table("position")));
  }
  const sql::Rows row = tx.query(Sql("SELECT {}", sql::join(probes)));
  for (std::size_t i = 0; i < flags.size(); ++i) *flags[i] |= !row.at(0, i).is_null();
  if (criteria.stream) due.progress = row.at(0, flags.size()).integer();
  return due;
}

std::map<std::string, Instant> read_schedule(sql::Transaction& tx, const Store& store) {
  std::map<std::string, Instant> last_runs;
  const sql::Rows rows = tx.query(Sql("SELECT last_run, policy FROM {}", store.table("schedule")));
  for (std::size_t row = 0; row < rows.size(); ++row)
    Fields(rows, row) >> last_runs[std::string(rows.at(row, 1).bytes)];
  return last_runs;
}

void save_schedule(sql::Connection& db, const Store& store, const std::string& policy,
                   Instant began) {
  sql::Transaction tx(db, {.lock_wait = std::chrono::seconds(5)});
  Values row(2);
  row << policy << began;
  store.insert(tx, "schedule", {"policy", "last_run"}, row,
               store.state_dialect().on_conflict({"policy"}, {"last_run"}));
  tx.commit();
}

}  // namespace sexton::store
