#include "agent/agenda.h"

#include <map>

#include "sql/inspector.h"
#include "state/control.h"

namespace sexton::agent {

using sql::Sql;

Agenda read_agenda(sql::Connection& db, const state::Store& store, const config::Config& config) {
  sql::Transaction tx(db, {.read_only = true});
  Agenda agenda{.now = tx.inspector().now()};
  agenda.is_paused = state::read_usable_control(tx, store).paused_at.has_value();
  const auto any = [&](const std::string& table, const Sql& condition) {
    return !tx.query(Sql("SELECT 1 FROM {} WHERE {} LIMIT 1", store.table(table), condition))
                .empty();
  };
  const Sql now = state::value_of(agenda.now);
  agenda.has_new_work =
      any("request", Sql("status = 'new'")) || any("move", sql::all_of({})) ||
      any("tombstone", Sql("status IN ('pending', 'blocked') AND stage = 0")) ||
      any("tombstone", Sql("status = 'pending' AND stage = 1 AND purge_at <= {}", now));
  agenda.has_stuck_work =
      any("tombstone",
          Sql("status IN ('blocked', 'confirmed', 'restoring') AND source <> 'retention'"));
  agenda.has_expired = any("tombstone", Sql("expire_at <= {}", now)) ||
                       any("request", Sql("status = 'rejected' AND created_at < {}",
                                          state::value_of(agenda.now - config.tombstone_ttl)));

  std::map<std::string, Instant, std::less<>> last_runs;
  const sql::Rows rows = tx.query(Sql("SELECT last_run, policy FROM {}", store.table("schedule")));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    state::Fields(rows, row) >> last_runs[std::string(rows.at(row, 1).bytes)];
  }
  for (const config::Policy& policy : config.retention) {
    if (policy.every && last_runs[policy.name] + *policy.every <= agenda.now)
      agenda.policies.push_back(policy.name);
  }
  return agenda;
}

void note_run(sql::Connection& db, const state::Store& store, const std::string& policy,
              Instant began) {
  sql::Transaction tx(db, {.lock_wait = std::chrono::seconds(5)});
  state::Values row(2);
  row << policy << began;
  store.insert(tx, "schedule", {"policy", "last_run"}, row,
               store.warden().on_conflict({"policy"}, {"last_run"}));
  tx.commit();
}

}  // namespace sexton::agent
