#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orphans/scan_scheduler.h"
#include "sync/sync_loop.h"

// What the commands and the agent do about orphans.
namespace sexton::orphans {

// One link's line of a report.
struct Result {
  store::OrphanScan scan;  // the last that has ended
  std::string action;
  std::string unfinished;  // why a later one has not, if so
};

// Counts each link's orphans, and writes nothing: so it asks nothing over the stream.
std::vector<Result> count_orphans(erasure::Run& run, const Links& links);

// Reads each link's last scan, and why a later one is unfinished.
std::vector<Result> results_of(erasure::Database& database, const Links& links);

// Counts what approving the tasks would change, in a dry run. It asks nothing over the stream.
void count_clean_up(erasure::Run& run, const Links& links, const store::OrphanTasks& tasks,
                    Cleaned& cleaned);

// Advances the scheduler, and waits for owners until they have been silent for `patience`. The
// agent finishes whatever is left.
void run_to_end(erasure::Run& run, const Links& links, ScanScheduler& scheduler,
                sync::SyncLoop& sync_loop, Duration patience);

// The agent's pass: answers other services, cleans, scans, and says when to come again.
void do_due_work(erasure::Run& run, ScanScheduler& scheduler);

// The log lines for what the scheduler has done in this run.
std::vector<std::string> log_lines_of(erasure::Database& database, const ScanScheduler& scheduler);

}  // namespace sexton::orphans
