#include "metrics/reading.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/targets.h"
#include "erasure/install/drift_report.h"
#include "metrics/policies.h"
#include "sql/inspector.h"
#include "store/metric_samples.h"
#include "store/orphan_scans.h"
#include "store/outbox.h"

namespace sexton::metrics {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t longest_delay_s = 300;
constexpr std::int64_t most_retries = 5;

// Twice a baseline of nothing would make an alert of every deletion.
constexpr std::int64_t least_backlog_limit = 10;

// The last hour is left out, so that a surge is not its own baseline.
constexpr Duration too_recent = 1h;
constexpr std::size_t samples_for_baseline = 1h / store::between_samples;

constexpr std::string_view no_scan = "no scan has ended";

class Reader {
 public:
  Reader(erasure::Database& database, const Snapshot& snapshot)
      : database_(database), snapshot_(snapshot) {}

  Signal read(Kind kind, std::optional<std::int64_t> limit,
              void (Reader::*fill)(sql::Transaction&, Signal&) const) const {
    return measure({.kind = kind, .limit = limit}, [&](Signal& signal) {
      sql::Transaction tx(*database_.db, quick_read);
      (this->*fill)(tx, signal);
    });
  }

  void count_backlog(sql::Transaction& tx, Signal& signal) const {
    signal.value = snapshot_.overview.new_requests +
                   store::count_unfinished_deletions(tx, database_.store, std::nullopt);
    const std::optional<std::int64_t> baseline = store::median_sample(
        tx, database_.store, signal.series(), snapshot_.now - too_recent, samples_for_baseline);
    signal.note = baseline ? fmt::format("its baseline is {}", *baseline) : "no baseline yet";
    if (baseline) signal.limit = std::max(*baseline * 2, least_backlog_limit);
  }

  void count_overdue(sql::Transaction& tx, Signal& signal) const {
    const Instant due = snapshot_.now - database_.config.tombstone_ttl;
    signal.value = store::count_unfinished_deletions(tx, database_.store, due);
  }

  // An event is on its way until it is sent, and then until each service has answered it.
  void time_stream(sql::Transaction& tx, Signal& signal) const {
    const auto head = store::read_outbox_head(tx, database_.store);
    Instant since = head ? head->created_at : snapshot_.now;
    for (const auto& [name, peer] : snapshot_.stream.peers)
      since = std::min(since, peer.since.value_or(since));
    signal.value = seconds_between(since, snapshot_.now);
  }

  // The relay sends in order, so the first event has been tried most.
  void count_retries(sql::Transaction& tx, Signal& signal) const {
    const auto head = store::read_outbox_head(tx, database_.store);
    signal.value = head ? head->send_count : 0;
    for (const auto& [target, queued] : snapshot_.deliveries) {
      if (queued.retries <= signal.value) continue;
      signal.value = queued.retries;
      signal.note = "to target " + target;
    }
  }

  // What was found elsewhere is still an alert, but a scan that could not look is not "none".
  void count_orphans(sql::Transaction& tx, Signal& signal) const {
    const std::vector<store::OrphanScan> scans = store::last_scans(tx, database_.store);
    if (scans.empty()) signal.note = no_scan;
    std::int64_t found = 0;
    for (const store::OrphanScan& scan : scans) {
      if (scan.fault.empty())
        found += std::max<std::int64_t>(scan.counts.found.rows - scan.cleaned_since, 0);
      if (!scan.fault.empty() || scan.counts.unanswered > 0)
        signal.note = "the scan could not judge all of " + scan.label;
    }
    if (found > 0 || signal.note.empty()) signal.value = found;
  }

 private:
  erasure::Database& database_;
  const Snapshot& snapshot_;
};

Signal read_drift(erasure::Database& database) {
  return measure({.kind = drift, .limit = 0}, [&](Signal& signal) {
    if (database.config.database_place.text.empty())
      throw Error(ErrorKind::usage, "no config was given to compare");
    const erasure::DriftReport report = erasure::find_drift(database);
    signal.value = std::ssize(report.lines);
    if (!report.lines.empty()) signal.note = report.text();
  });
}

}  // namespace

Snapshot read(erasure::Database& database) {
  Snapshot snapshot{.overview = erasure::overview_of(database),
                    .stream = sync::status_of(database)};
  database.read([&](sql::Transaction& tx) {
    snapshot.now = tx.inspector().now();
    snapshot.deliveries = store::read_backlog(tx, database.store);
  });
  for (const config::Target& target : config::targets_of(database.config))
    snapshot.deliveries.try_emplace(target.name);
  const Reader reader(database, snapshot);
  snapshot.signals = {reader.read(backlog, {}, &Reader::count_backlog),
                      reader.read(overdue, 0, &Reader::count_overdue),
                      reader.read(stream_delay, longest_delay_s, &Reader::time_stream),
                      reader.read(retries, most_retries, &Reader::count_retries),
                      {dead_letters, {}, snapshot.stream.dead_letters, 0},
                      read_drift(database)};
  if (database.config.stream)
    snapshot.signals.push_back({name_conflict, {}, snapshot.stream.has_name_conflict ? 1 : 0, 0});
  const Signal orphans = reader.read(orphans_found, 0, &Reader::count_orphans);
  if (database.config.orphans || orphans.note != no_scan) snapshot.signals.push_back(orphans);
  std::ranges::move(read_policies(database, snapshot.now), std::back_inserter(snapshot.signals));
  return snapshot;
}

}  // namespace sexton::metrics
