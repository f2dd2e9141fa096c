#include "app/agent/sender_tasks.h"

#include <fmt/core.h>

#include <utility>

#include "config/targets.h"
#include "sync/relay.h"
#include "targets/dispatcher.h"
#include "targets/leased_batch.h"

namespace sexton::agent {

SenderTasks::SenderTasks(const config::Config& config, const cascade::Env& leased)
    : lease_(leased.lease) {
  for (const config::Target& target : config::targets_of(config))
    targets_.emplace_back(fmt::format("target \"{}\"", target.name), config, leased,
                          sending_to(target));
  if (config.stream) relay_.emplace("the relay", config, leased, relaying(config));
}

// All are asked to stop before any is waited for.
SenderTasks::~SenderTasks() {
  for (BackgroundTask& task : targets_) task.stop();
  if (relay_) relay_->stop();
}

void SenderTasks::wake_targets() {
  for (BackgroundTask& task : targets_) task.wake();
}

void SenderTasks::wake_relay() {
  may_relay_ = true;
  if (relay_) relay_->wake();
}

// The outbox's rows hold the back-off after a failure of the stream.
BackgroundTask::Step SenderTasks::relaying(const config::Config& config) {
  return [this, stream = std::shared_ptr(transport::open(config)),
          logged = std::string()](erasure::Database& database) mutable {
    if (!may_relay_) return;
    sync::NameCheck name_check(*stream);
    name_check.assume_current();
    try {
      sync::relay(database, *stream, name_check, false);
    } catch (const transport::Unavailable& failure) {
      if (std::exchange(logged, failure.what()) != failure.what())
        database.env.observer.notice("it cannot send, and will try again: " + logged);
    }
  };
}

BackgroundTask::Step SenderTasks::sending_to(const config::Target& target) {
  return [this, &target, logged = std::string()](erasure::Database& database) mutable {
    targets::Dispatcher dispatcher(database.config, database.env, *database.db, database.store);
    dispatcher.mode = targets::Dispatcher::Mode::scheduled;
    dispatcher.on_recorded = [&](const targets::LeasedBatch& batch) {
      const std::string cause = batch.cause();
      if (std::exchange(logged, cause) != cause && !cause.empty())
        database.env.observer.notice(cause);
      if (batch.has_advanced_a_purge()) has_purge_delivered_ = true;
      has_batch_ended_ = true;
    };
    dispatcher.deliver({target.name});
  };
}

}  // namespace sexton::agent
