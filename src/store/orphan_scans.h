#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "store/orphan_findings.h"

// How far the work on each link's orphans has got, and what came of it: scans and clean-up tasks.
namespace sexton::store {

// Some orphans, summed up.
struct OrphanSummary {
  struct Sample {
    std::string key;  // for people
    std::int64_t rows = 0;
  };

  std::int64_t rows = 0;
  std::int64_t parents = 0;
  std::int64_t soft_deleted = 0;  // rows, of those above
  std::int64_t tombstoned = 0;
  std::vector<Sample> samples;  // the parents with the most rows
};

// The result of scanning one link, counted in rows.
struct ScanCounts {
  OrphanSummary found;
  std::int64_t observed = 0;    // found, and in no task yet
  std::int64_t cleared = 0;     // orphans at the last scan, and none now
  std::int64_t unanswered = 0;  // whose parents' owner was silent
};

// The saved progress of one link's scan or clean-up.
struct LinkScanState {
  // The numbers are stored.
  enum class Step : std::uint8_t { idle, walking, asking, settling, cleaning };

  std::string link;  // a digest of all that the config says of it
  std::int64_t revision = 0;
  bool is_due = false;  // a scan is wanted, or under way
  Instant due_since;
  Step step = Step::idle;
  std::int64_t approved = 0;  // the task that is being carried out; 0 in a scan
  Instant began_at;
  Instant as_of;        // no parent has been found missing by older evidence than this
  Instant answered_at;  // when the owner last answered
  std::string cursor;
  std::int64_t bucket = 0;

  ScanCounts counts;                                     // so far
  std::map<std::int64_t, OrphanSummary> task_summaries;  // so far, by task
  std::int64_t forming = 0;                              // the task that this scan makes
};

// By link.
std::map<std::string, LinkScanState> read_scan_states(sql::Transaction& tx, const Store& store,
                                                      const sql::Sql& condition = {});

// Saves the state with the next revision. The caller has locked it.
void save_scan_state(sql::Transaction& tx, const Store& store, LinkScanState scan_state);

// Locks the state. Returns false if it has been saved since it was read.
bool lock_scan_state(sql::Transaction& tx, const Store& store, const LinkScanState& scan_state);

// The last finished scan of one link.
struct OrphanScan {
  std::string link;
  std::string label;
  Instant finished_at;
  ScanCounts counts;
  std::int64_t cleaned = 0;           // between the scan before and this one
  std::int64_t cleaned_since = 0;     // after this one
  std::optional<std::int64_t> trend;  // the change in what was found, if a scan came before
  std::string fault;                  // why it failed; the counts are then the previous scan's
  std::string caution;
};

// The last scan of each link, in order of their labels.
std::vector<OrphanScan> last_scans(sql::Transaction& tx, const Store& store,
                                   const sql::Sql& condition = {});
void save_scan(sql::Transaction& tx, const Store& store, const OrphanScan& scan);
void count_cleaned(sql::Transaction& tx, const Store& store, const std::string& link,
                   std::int64_t rows);

// A group of one link's orphans, whose clean-up a person approves or rejects.
struct OrphanTask {
  // forming -> waiting -> approved -> done. One that is not finished goes back to `waiting`.
  enum class Status { forming, waiting, approved, rejected, done, cleared };

  std::int64_t id = 0;
  std::string link;
  std::string label;
  std::string action;
  Status status = Status::forming;
  OrphanSummary summary;  // never gains a parent
  Instant created_at;
  Instant changed_at;
  std::string operator_id;  // who decided
  std::string reason;
  Counts counts;  // of what has been changed for it
  std::string note;

  // Whether its findings are still its own.
  bool is_open() const { return status >= Status::waiting && status <= Status::rejected; }

  // Changes with each decision, and when a scan counts other rows.
  std::string version() const;
};

using OrphanTasks = std::vector<OrphanTask>;

std::string name_of(OrphanTask::Status status);

// By rising id.
OrphanTasks find_tasks(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                       sql::Lock lock = sql::Lock::none);
void save_task(sql::Transaction& tx, const Store& store, const OrphanTask& task);

// Sets the time at which the agent next works on orphans.
void wake_for_orphans(sql::Transaction& tx, const Store& store, Instant at);

// `link = '...'`
sql::Sql of_link(const std::string& link);

// The state of one link; a default one if the link has never been scanned.
LinkScanState read_scan_state(sql::Transaction& tx, const Store& store, const std::string& link);

// The links that are waiting for other services' answers.
Names links_awaiting_answers(sql::Transaction& tx, const Store& store);

std::optional<OrphanScan> last_scan_of(sql::Transaction& tx, const Store& store,
                                       const std::string& link);

// Deletes the findings, state and scan of a link that the config no longer has, and closes its
// tasks.
void forget_link(sql::Transaction& tx, const Store& store, const std::string& link);

// Moves the agent's alarm to `next`, or removes it, unless it is no longer set to `current`.
void replace_orphan_alarm(sql::Transaction& tx, const Store& store, Instant current,
                          std::optional<Instant> next);

}  // namespace sexton::store
