#include "http/pool.h"

#include "graph/remote.h"

namespace sexton::http {
namespace {

using namespace std::chrono_literals;

// A pooled connection is replaced after this long, so that its catalog is read again.
constexpr Duration lifetime = 1min;

constexpr Duration lock_wait = 5s;

}  // namespace

struct Pool::Entry {
  Entry(const config::Config& config, const cascade::Env& env)
      : database(config, env), expires(env.clock.elapsed() + lifetime) {
    database.expect_installed();
    database.set_aside_stale_parts();
    graph::add_remote_tables(database.config, database.catalog);
    entities = graph::entities_of(database.config, database.catalog);
  }

  erasure::Database database;
  Duration expires;
  std::vector<graph::Entity> entities;
};

Pool::Pool(const config::Config& config, cascade::Env env)
    : config_(config), env_(std::move(env)) {}

Pool::~Pool() = default;

void Pool::read(const Work& work) {
  run({.read_only = true, .lock_wait = lock_wait}, work);
}

void Pool::write(const Work& work) {
  run({.lock_wait = lock_wait}, work);
}

void Pool::run(const sql::TransactionOptions& options, const Work& work) {
  std::unique_ptr<Entry> entry = take();
  const auto attempt = [&] {
    sql::Transaction tx(*entry->database.db, options);
    work({tx, entry->database.store, entry->entities});
    tx.commit();
  };
  try {
    attempt();
  } catch (const sql::Failure& failure) {
    // The server may have closed the connection while it was idle.
    if (failure.kind() != ErrorKind::transient) throw;
    attempt();
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(entry));
}

std::unique_ptr<Pool::Entry> Pool::take() {
  {
    const std::scoped_lock lock(mutex_);
    const Duration now = env_.clock.elapsed();
    std::erase_if(idle_, [&](const auto& entry) { return entry->expires <= now; });
    if (!idle_.empty()) {
      std::unique_ptr<Entry> entry = std::move(idle_.back());
      idle_.pop_back();
      return entry;
    }
  }
  return std::make_unique<Entry>(config_, env_);
}

}  // namespace sexton::http
