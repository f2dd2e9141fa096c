#include "app/agent/due_work.h"

#include <map>

#include "sql/inspector.h"
#include "store/control.h"
#include "store/reviews.h"
#include "sync/membership.h"

namespace sexton::agent {

DueWork read_due_work(sql::Connection& db, const store::Store& store,
                      const config::Config& config) {
  sql::Transaction tx(db, {.read_only = true});
  const Instant now = tx.inspector().now();
  DueWork due_work{.now = now,
                   .is_paused = store::read_usable_control(tx, store).paused_at.has_value()};
  store::DueCriteria criteria{now, config.tombstone_ttl};
  if (config.stream) criteria.stream = {store::awaits_review(now), sync::announce_every};
  due_work.found = store::read_due_work(tx, store, criteria);
  if (config.retention.empty()) return due_work;

  std::map<std::string, Instant> last_runs = store::read_schedule(tx, store);
  for (const config::Policy& policy : config.retention) {
    if (policy.every && last_runs[policy.name] + *policy.every <= now)
      due_work.policies.push_back(policy.name);
  }
  return due_work;
}

}  // namespace sexton::agent
