#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/counts.h"
#include "base/time.h"
#include "cascade/run_control.h"

namespace sexton::sql {
struct Cleared;
}

namespace sexton::retention {

// The time that a run would take after a suggested change.
struct Gain {
  std::string change;  // `an index on steps(workflow_id)`
  Duration time{};
};

// A rough estimate of what a policy's run will cost.
struct Forecast {
  // The disk space that a run uses and frees, in bytes.
  struct Space {
    std::int64_t logged = 0;    // WAL, or the redo and binary logs
    std::int64_t freed = 0;     // for new rows to use
    std::int64_t returned = 0;  // of that, to the operating system
  };

  // What the rewrite plan needs.
  struct Rewrite {
    Duration lock{};
    std::int64_t disk = 0;       // on the server, for the new files and their WAL, in bytes
    std::int64_t temporary = 0;  // in TMPDIR
  };

  Duration time{};                      // of the deletes, without VACUUM
  std::optional<Space> space;           // where the engine tells the sizes of its tables
  std::vector<std::string> partitions;  // of the roots, that a sample says can be emptied at once
  std::vector<std::string> drops;       // likewise, those that will be dropped if they end up empty
  std::vector<Gain> gains;              // the greatest first
  std::optional<Rewrite> rewrite;       // if that plan is used or advised
};

// One policy's plan, for people.
struct PolicyOutline {
  std::string name;
  std::string table;
  std::optional<Instant> cutoff;
  std::string rule;                     // `completed_at is before ... and status = 'SUCCESS'`
  std::string plan;                     // `atomic`
  std::string reason;                   // why that plan, and how it finds its roots
  std::vector<std::string> effects;     // `delete steps(workflow_id) -> workflows`
  std::vector<std::string> statements;  // the SQL of one batch, in order
  std::int64_t estimated_roots = 0;     // from statistics
  std::optional<Forecast> forecast;     // in a dry run
};

// An index that would speed up a run, and that the database lacks.
struct MissingIndex {
  std::string reason;
  std::string statement;
};

// What a run would do, found without counting any rows.
struct Outline {
  std::vector<PolicyOutline> policies;
  std::vector<MissingIndex> missing_indexes;
  std::vector<std::string> warnings;
  std::vector<std::string> checked_for_lack_of_grant;  // see cascade::checked_for_lack_of_grant
};

// Rows that one policy has expired, and that another keeps.
struct Kept {
  std::string policy;
  std::string table;
  std::string kept_by;
  std::int64_t rows = 0;
  bool may_be_more = false;  // the count stopped early
};

// Expired roots that stay, for one cause.
struct Blocked {
  std::string table;
  std::string cause;
  std::int64_t roots = 0;
  std::vector<std::string> examples;  // the first few keys, as `id = 7`
};

// What was done to whole partitions, or to whole tables.
struct TruncationReport {
  std::vector<std::string> lines;
  Counts rows;  // that went with no DELETE
  std::int64_t returned_bytes = 0;

  void add(const sql::Cleared& cleared);
  void add_earlier(const TruncationReport& earlier);
};

// What a run of retention did or, in a dry run, would do.
struct Report {
  bool dry_run = false;
  bool estimated = false;             // counts come from statistics, and blocked roots are unknown
  std::optional<cascade::Halt> halt;  // why it did not do all its work
  Counts tables;                      // every table that the plan can change, with zeros too
  std::vector<Blocked> blocked;
  std::vector<Kept> kept;
  std::vector<std::string> warnings;
  std::vector<std::string> vacuum;  // what was vacuumed, what was not, and why
  TruncationReport partitions;
  TruncationReport rewrites;
  std::int64_t batches = 0;
  Duration delete_time{};
  Duration vacuum_time{};
  std::vector<Duration> batch_times;  // of the first 100 batches and the last 100

  // Adds what the same run did under an earlier plan.
  void add_earlier(const Report& earlier) {
    add(tables, earlier.tables);
    partitions.add_earlier(earlier.partitions);
    rewrites.add_earlier(earlier.rewrites);
    vacuum.insert(vacuum.begin(), earlier.vacuum.begin(), earlier.vacuum.end());
    batches += earlier.batches;
    delete_time += earlier.delete_time;
    vacuum_time += earlier.vacuum_time;
  }

  std::int64_t blocked_roots() const {
    std::int64_t roots = 0;
    for (const Blocked& each : blocked) roots += each.roots;
    return roots;
  }
};

}  // namespace sexton::retention
