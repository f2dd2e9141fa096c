#include "app/agent/plan_cache.h"

#include "sql/inspector.h"

namespace sexton::agent {
namespace {

// Planning also checks what no catalog version covers, such as grants and the archives' folders.
constexpr Duration longest_plan_life = std::chrono::minutes(10);

std::string read_catalog_version(const cascade::Env& env, const std::vector<std::string>& schemas) {
  const std::unique_ptr<sql::Connection> db = env.connect();
  sql::Transaction tx(*db, {.read_only = true});
  return tx.inspector().catalog_version(schemas);
}

}  // namespace

PlanCache::Entry::Entry(const config::Config& config, const cascade::Env& env,
                        const std::vector<std::string>& schemas)
    : catalog_version(read_catalog_version(env, schemas)),
      made_at(env.clock.elapsed()),
      database(config, env),
      plan(std::make_shared<const erasure::ErasurePlan>(database, false)) {}

// A plan that reaches a schema which its version left out is made once more, with that schema.
bool PlanCache::is_current(Entry& entry, const cascade::Env& env) const {
  erasure::Database& database = entry.database;
  if (database.has_halted() || database.env.lease != env.lease ||
      env.clock.elapsed() - entry.made_at > longest_plan_life) {
    return false;
  }
  try {
    sql::Transaction tx(*database.db, {.read_only = true});
    return tx.inspector().catalog_version(schemas_) == entry.catalog_version &&
           entry.plan->assumptions_hold(tx);
  } catch (const Error&) {
    return false;  // Planning meets the same error, unless the server only closed an idle session.
  }
}

void PlanCache::run(const cascade::Env& env, const cascade::Limits& limits,
                    const std::function<void(erasure::Run&)>& work) {
  std::unique_ptr<Entry> entry = std::move(entry_);
  if (!entry || !is_current(*entry, env)) {
    entry.reset();
    env.observer.detail("making a new plan");
    entry = std::make_unique<Entry>(config_, env, schemas_);
    schemas_ = entry->plan->schemas();
  }
  erasure::Run run(entry->database, entry->plan, limits);
  work(run);
  entry->database.db->wipe_written();
  constexpr cascade::Halt outdated = cascade::Halt::outdated;
  if (run.summary.halt != outdated && run.run_control().halted() != outdated)
    entry_ = std::move(entry);
}

}  // namespace sexton::agent
