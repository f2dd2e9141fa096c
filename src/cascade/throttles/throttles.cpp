#include "cascade/throttles/throttles.h"

#include <fmt/core.h>

#include <vector>

#include "cascade/throttles/signals.h"
#include "sql/connect.h"

namespace sexton::cascade {
namespace {

using throttles::guarded;

class FirstOf final : public Throttle {
 public:
  explicit FirstOf(std::vector<std::unique_ptr<Throttle>> all) : all_(std::move(all)) {}

  std::optional<std::string> check() override {
    for (const auto& throttle : all_) {
      if (auto reason = throttle->check()) return reason;
    }
    return std::nullopt;
  }

 private:
  std::vector<std::unique_ptr<Throttle>> all_;
};

sql::Connector reader_of(const sql::Url& url) {
  return [url] { return sql::connect(url, true); };
}

std::unique_ptr<Throttle> watch_sentinel(const std::filesystem::path& file, const StopFlag& stop) {
  return guarded(
      "the sentinel file " + file.string(), [file] { return throttles::sentinel(file); }, stop);
}

std::unique_ptr<Throttle> watch_probe(const config::Probe& probe,
                                      const std::filesystem::path& folder,
                                      const Surroundings& surroundings) {
  std::string name = fmt::format("probe \"{}\"", probe.name);
  sql::Connector connect = surroundings.connect;
  if (probe.database) {
    const sql::Url url{.text = *probe.database, .base = folder, .place = probe.place};
    name += " on " + sql::describe(url);
    connect = reader_of(url);
  }
  return guarded(
      name, [probe, connect] { return throttles::probe(probe, connect); }, surroundings.stop);
}

std::unique_ptr<Throttle> watch_replica(const sql::Url& url, Duration max_lag,
                                        const Surroundings& surroundings) {
  const auto make = [url, max_lag, primary = surroundings.connect, &clock = surroundings.clock] {
    return throttles::replica_lag(reader_of(url), primary, max_lag, clock);
  };
  return guarded("replica " + sql::describe(url), make, surroundings.stop);
}

}  // namespace

// The cheapest signals come first, so that a run which waits for its window asks no server.
std::unique_ptr<Throttle> make_throttle(const config::Throttle& config,
                                        const std::filesystem::path& folder,
                                        const Surroundings& surroundings) {
  std::vector<std::unique_ptr<Throttle>> all;
  if (config.window) all.push_back(throttles::window(*config.window, surroundings.clock));
  if (config.sentinel) all.push_back(watch_sentinel(*config.sentinel, surroundings.stop));
  for (const std::string& text : config.replicas) {
    const sql::Url url{.text = text, .base = folder, .place = config.place};
    all.push_back(watch_replica(url, *config.max_lag, surroundings));
  }
  for (const config::Probe& probe : config.probes) {
    all.push_back(watch_probe(probe, folder, surroundings));
  }
  return std::make_unique<FirstOf>(std::move(all));
}

}  // namespace sexton::cascade
