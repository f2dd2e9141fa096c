#include "cascade/delete/pacer.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::cascade {
namespace {

using namespace std::chrono_literals;

// A smaller job is over before more connections would have paid for their logins and cold caches.
constexpr double rows_of_large_job = 100'000;

// Monitoring and health checks stay below these, and an application in use does not.
constexpr double busy_requests_a_second = 20;
constexpr double fewest_busy_requests = 3;

// These outlast the second for which a server may hold back a session's counts.
constexpr Duration longest_comparison = 2s;
constexpr Duration time_to_calm_down = 3s;

constexpr Duration longest_between_readings = 500ms;

}  // namespace

std::optional<LoadReading> read_load(sql::Connection& db, Duration now) {
  try {
    return LoadReading{db.server_load(), now};
  } catch (const sql::Failure&) {
    return std::nullopt;
  }
}

Pacer::Pacer(RunControl& run_control, const Terms& terms)
    : run_control_(run_control), terms_(terms), start_(run_control.now()) {
  if (terms.earlier) account_for(*terms.earlier);
}

Pace Pacer::pace(sql::Connection& db) {
  const Duration now = run_control_.now();
  std::unique_lock lock(mutex_);
  if (now >= next_reading_) {
    // A young run reads more often, since its batches grow quickly.
    next_reading_ = now + std::min((now - start_) / 4, longest_between_readings);
    lock.unlock();
    const std::optional<LoadReading> reading = read_load(db, now);
    lock.lock();
    if (reading) account_for(*reading);
  }
  const Pace next = decide(now);
  if (next.is_gentle != pace_.is_gentle) {
    run_control_.detail(next.is_gentle ? "other clients are using the server: short batches"
                                       : "the server is idle: full batches");
  }
  if (next.connections != pace_.connections) {
    run_control_.detail(fmt::format("connections that delete: {}", next.connections));
  }
  return pace_ = next;
}

void Pacer::account_for(const LoadReading& reading) {
  if (!baseline_) {
    baseline_ = reading;
    load_ = reading.load;
  }
  load_ = {.requests = std::max(load_.requests, reading.load.requests),
           .writes = std::max(load_.writes, reading.load.writes),
           .free_connections = reading.load.free_connections};
  const std::int64_t requests =
      std::max(load_.requests - baseline_->load.requests, load_.writes - baseline_->load.writes);
  const std::chrono::duration<double> time = reading.at - baseline_->at;
  const bool is_busy =
      double(requests) >= std::max(fewest_busy_requests, busy_requests_a_second * time.count());
  if (is_busy && !terms_.ignores_others) busy_until_ = reading.at + time_to_calm_down;
  if (is_busy || time >= longest_comparison) baseline_ = {load_, reading.at};
}

// A server whose load cannot be read gets one connection, and batches of the usual length.
Pace Pacer::decide(Duration now) const {
  if (now < busy_until_) return {.is_gentle = terms_.may_shorten_batches};
  const double rows_a_root = roots_ > 0 ? double(rows_) / double(roots_) : 1;
  const double rows = std::max(double(rows_), double(terms_.expected_roots) * rows_a_root);
  if (!baseline_ || (pace_.connections == 1 && rows < rows_of_large_job)) return {};
  if (pace_.connections > 1) return {std::min(pace_.connections, terms_.most_connections)};
  // Half of the free connections are left for an application that wakes up.
  return {
      int(std::clamp<std::int64_t>(1 + load_.free_connections / 2, 1, terms_.most_connections))};
}

void Pacer::finished(std::int64_t roots, std::int64_t rows) {
  const std::scoped_lock lock(mutex_);
  roots_ += roots;
  rows_ += rows;
}

void Pacer::limit(int connections) {
  const std::scoped_lock lock(mutex_);
  terms_.most_connections = std::min(terms_.most_connections, connections);
}

}  // namespace sexton::cascade
