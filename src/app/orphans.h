#pragma once

#include <vector>

#include "app/json.h"
#include "orphans/tasks.h"

// Listing orphans, and deciding on their clean-up tasks.
namespace sexton::app {

// The clean-up tasks, and the last scan of each link.
struct OrphanOverview {
  store::OrphanTasks tasks;
  std::vector<store::OrphanScan> scans;
  bool is_scanning = false;  // a scan is ordered, or under way
};

OrphanOverview list_orphans(erasure::Database& database, bool with_closed_tasks);
Json orphans_json(const OrphanOverview& overview);

// Orders a scan of every link, for the agent to carry out.
void order_scan(erasure::Database& database);

store::OrphanTasks reject_tasks(erasure::Database& database, const orphans::Decision& decision);
Json rejected_json(const store::OrphanTasks& tasks);

Json tasks_json(const store::OrphanTasks& tasks);
Json scan_json(const store::OrphanScan& scan);

}  // namespace sexton::app
