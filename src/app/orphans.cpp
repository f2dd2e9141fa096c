#include "app/orphans.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include "orphans/scan_scheduler.h"
#include "sql/inspector.h"

namespace sexton::app {
namespace {

Json samples_json(const store::OrphanSummary& summary) {
  Json samples = Json::array();
  for (const store::OrphanSummary::Sample& each : summary.samples)
    samples.push_back(Json{{"key", each.key}, {"rows", each.rows}});
  return samples;
}

Json task_json(const store::OrphanTask& task) {
  return Json{{"id", task.id},
              {"link", task.label},
              {"action", task.action},
              {"status", store::name_of(task.status)},
              {"rows", task.summary.rows},
              {"parents", task.summary.parents},
              {"soft_deleted", task.summary.soft_deleted},
              {"tombstoned", task.summary.tombstoned},
              {"samples", samples_json(task.summary)},
              {"created_at", time_json(task.created_at)},
              {"changed_at", time_json(task.changed_at)},
              {"operator_id", task.operator_id},
              {"reason", task.reason},
              {"note", task.note},
              {"tables", counts_json(task.counts)},
              {"version", task.version()}};
}

}  // namespace

OrphanOverview list_orphans(erasure::Database& database, bool with_closed_tasks) {
  database.expect_installed();
  OrphanOverview overview{.tasks = orphans::list_tasks(database, with_closed_tasks)};
  database.read([&](sql::Transaction& tx) {
    overview.scans = store::last_scans(tx, database.store);
    overview.is_scanning = std::ranges::any_of(store::read_scan_states(tx, database.store),
                                               [](const auto& each) { return each.second.is_due; });
  });
  return overview;
}

Json orphans_json(const OrphanOverview& overview) {
  Json links = Json::array();
  for (const store::OrphanScan& each : overview.scans) links.push_back(scan_json(each));
  return {
      {"tasks", tasks_json(overview.tasks)}, {"links", links}, {"scanning", overview.is_scanning}};
}

void order_scan(erasure::Database& database) {
  erasure::Run run(database, {}, false);
  const orphans::Links links(database);
  orphans::ScanScheduler(run, links, {}).order_scans();
  database.write([&](sql::Transaction& tx) {
    store::wake_for_orphans(tx, database.store, tx.inspector().now());
  });
}

store::OrphanTasks reject_tasks(erasure::Database& database, const orphans::Decision& decision) {
  database.expect_installed();
  return orphans::reject(database, decision);
}

Json rejected_json(const store::OrphanTasks& tasks) {
  return {{"complete", true}, {"tasks", tasks_json(tasks)}};
}

Json tasks_json(const store::OrphanTasks& tasks) {
  Json array = Json::array();
  for (const store::OrphanTask& task : tasks) array.push_back(task_json(task));
  return array;
}

Json scan_json(const store::OrphanScan& scan) {
  const store::ScanCounts& counts = scan.counts;
  return Json{{"link", scan.label},
              {"finished_at", scan.finished_at == Instant() ? Json() : time_json(scan.finished_at)},
              {"found", counts.found.rows},
              {"soft_deleted", counts.found.soft_deleted},
              {"tombstoned", counts.found.tombstoned},
              {"observed", counts.observed},
              {"unanswered", counts.unanswered},
              {"cleared", counts.cleared},
              {"cleaned", scan.cleaned},
              {"cleaned_since", scan.cleaned_since},
              {"trend", scan.trend ? Json(*scan.trend) : Json()},
              {"samples", samples_json(counts.found)},
              {"fault", scan.fault},
              {"caution", scan.caution}};
}

}  // namespace sexton::app
