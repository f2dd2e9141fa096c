#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cascade/limits.h"
#include "config/config.h"
#include "retention/pacing.h"
#include "retention/report.h"

namespace sexton::retention {

// How far an earlier run of a policy got. Starting there spares reading past its dead rows again.
struct Bound {
  Instant cutoff;
  Instant start_over_at;  // for rows that were blocked, or committed late
  Backlog backlog;
};

// By policy.
using Bounds = std::map<std::string, Bound>;

// What the caller asks of a Job.
struct Request {
  std::vector<std::string> policies;  // none means all
  std::optional<config::PlanName> plan;
  std::optional<Duration> max_lock;  // in place of each policy's
  cascade::Limits limits;
  bool dry_run = false;      // then only the right to read is needed
  Bounds* bounds = nullptr;  // if set, the run starts from these and moves them on
};

// One run of retention, with its cutoffs fixed.
class Job {
 public:
  // Connects, checks the config against the database and plans. Writes nothing. Throws a usage
  // error for whatever would make the run wrong.
  Job(const config::Config& config, Request request, cascade::Env env);
  ~Job();

  const Outline& outline() const;

  // The policies that were asked for and do not run, because a migration has removed a table or a
  // column that they may need. If that is all of them, the constructor throws.
  const std::map<std::string, Error>& stopped_policies() const;

  // Estimates the counts from statistics alone.
  Report estimate();

  // Deletes or, in a dry run, counts exactly. Throws a refusal, before deleting anything, if the
  // job is larger than `max_rows`.
  Report run();

  // Returns what has been committed so far, for use when `run` has thrown.
  Report so_far() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sexton::retention
