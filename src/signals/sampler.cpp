#include "signals/sampler.h"

#include <fmt/core.h>

#include "signals/reading.h"
#include "state/samples.h"

namespace sexton::signals {
namespace {

// A signal that cannot be read leaves a gap.
void take_sample(erasure::Site& site) {
  const Reading reading = read(site);
  state::Sample sample;
  for (const Signal& signal : reading.signals) {
    if (signal.value) sample[signal.series()] = *signal.value;
  }
  site.write(
      [&](sql::Transaction& tx) { state::save_sample(tx, site.store, reading.now, sample); });
}

}  // namespace

Sampler::Sampler(config::Config config, sql::Connector connect, cascade::Observer& observer)
    : config_(std::move(config)),
      surroundings_{std::move(connect), system_clock(), stop_, observer},
      thread_([this] { run(); }) {}

Sampler::~Sampler() {
  stop_ = true;
  thread_.join();
}

void Sampler::run() {
  Clock& clock = surroundings_.clock;
  while (!stop_) {
    try {
      erasure::Site site(config_, surroundings_);
      take_sample(site);
    } catch (const cascade::Halted& halted) {
      if (halted.why == cascade::Halt::interrupted) return;
    } catch (const std::exception& error) {
      surroundings_.observer.notice(fmt::format("the signals were not sampled: {}", error.what()));
    }
    // To the middle of the next interval, so that none is missed if the database's clock differs.
    const Duration into = clock.now().time_since_epoch() % state::between_samples;
    sleep_unless_stopped(clock, state::between_samples * 3 / 2 - into, stop_);
  }
}

}  // namespace sexton::signals
