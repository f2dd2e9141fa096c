#include "app/retention_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "app/deletions.h"
#include "app/wording.h"
#include "retention/policy.h"
#include "sql/inspector.h"

namespace sexton::app {
namespace {

constexpr std::size_t most_notes = 10;

Json run_json(const store::PolicyRun& run) {
  return Json{{"began_at", time_json(run.began_at)},
              {"seconds", seconds_json(run.took)},
              {"complete", run.is_complete},
              {"blocked", run.blocked},
              {"tables", counts_json(run.tables)},
              {"fault", run.fault},
              {"notes", run.notes}};
}

std::string fault_in(erasure::Database& database, const config::Policy& policy, Instant now) {
  try {
    const retention::Policy bound(*database.db, database.config, database.catalog, policy, now);
    return {};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return error.what();
  }
}

}  // namespace

std::string kept_text(const retention::Kept& kept) {
  return fmt::format(R"(policy "{}" keeps {}{} of {} that policy "{}" has expired)", kept.kept_by,
                     kept.may_be_more ? "at least " : "", counted(kept.rows, "row", "rows"),
                     kept.table, kept.policy);
}

store::Names notes_of(const retention::Report& report) {
  store::Names notes;
  if (report.halt == cascade::Halt::max_time) {
    notes.emplace_back("Stopped to give other work its turn");
  } else if (report.halt) {
    notes.push_back(why_incomplete(*report.halt));
  }
  for (const retention::Blocked& each : report.blocked) {
    if (notes.size() == most_notes) break;
    notes.push_back(fmt::format("{} of {} blocked: {}", counted(each.roots, "row", "rows"),
                                each.table, each.cause));
  }
  std::ranges::transform(report.kept, std::back_inserter(notes), kept_text);
  std::ranges::copy(report.warnings, std::back_inserter(notes));
  return notes;
}

Json policies_json(erasure::Database& database) {
  database.expect_installed();
  Json policies = Json::array();
  for (const config::Policy& policy : database.config.retention) {
    Instant now;
    std::vector<store::PolicyRun> latest;
    database.read([&](sql::Transaction& tx) {
      now = tx.inspector().now();
      latest = store::read_runs(tx, database.store, policy.name);
    });
    Json runs = Json::array();
    for (const store::PolicyRun& run : latest) runs.push_back(run_json(run));
    Json times = Json::array();
    for (const config::Name& time : policy.times) times.push_back(time.text);
    policies.push_back(
        Json{{"name", policy.name},
             {"table", policy.table.table.text},
             {"older_than_seconds", seconds_json(policy.older_than)},
             {"before", time_json(policy.before)},
             {"keep_newest", policy.keep_newest ? Json(*policy.keep_newest) : Json()},
             {"where", policy.where ? Json(*policy.where) : Json()},
             {"times", times},
             {"redacted_columns", columns_json(policy.set)},
             {"every_seconds", seconds_json(policy.every)},
             {"fault", fault_in(database, policy, now)},
             {"runs", runs}});
  }
  return {{"policies", policies}};
}

}  // namespace sexton::app
