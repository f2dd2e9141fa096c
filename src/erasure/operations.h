#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/seen_version.h"
#include "erasure/named_entities.h"
#include "erasure/run.h"

// The entry points of erasure for the commands and the agent. A deletion is recorded (requests.h),
// marked (marking.h), and then either restored (restore.h) or purged (purge.h, finish_purge.h).
namespace sexton::erasure {

// What one `erase` command asks for.
struct EraseCommand {
  std::string entity;
  std::vector<std::string> ids;
  store::Intent intent;
  bool purge = false;
  bool missing_ok = false;
  Duration patience{};  // how long to wait for late writers and for targets
  store::Source source = store::Source::command;
  std::string request_id;  // set by a caller that may retry, so that it is recorded only once
  SeenVersion seen;        // the entity_version of the preview
};

// One `erase` command: checks the IDs, records their deletions, and marks or purges them.
class Erasure {
 public:
  // Writes nothing. Throws a refusal for an unknown ID, too many IDs or rows, a hold or a
  // `restrict`. In a dry run, it puts the counts in the run's report.
  Erasure(Run& run, EraseCommand command);

  const std::vector<NamedEntity>& named_entities() const { return named_entities_; }
  const std::string& request_id() const { return request_id_; }

  // The entity_version of `named_entities`. It is empty except in a dry run where Sexton is
  // installed.
  const std::string& version() const { return version_; }

  void run();

  // The first step of `run`, in one small transaction. The agent can do the rest.
  void record();

  // After `run`, returns the deletions. With `purge`, `continue_purge` then purges those that other
  // services have agreed to since.
  const store::Ids& deletions() const { return deletions_; }
  void continue_purge();

  // After `run`, goes on sending to the targets, and does not wait for a slow one.
  void send_to_targets();

  // After `run`, waits until the marks have been delivered to the targets.
  void await_targets();

 private:
  void check_owner() const;
  void check_ids() const;
  void check_rows() const;
  void check_trees();
  store::Tombstones read_tombstones();

  Run& run_;
  EraseCommand command_;
  const graph::Entity& entity_;
  std::string request_id_;
  std::vector<NamedEntity> named_entities_;
  std::string version_;
  store::Ids deletions_;
};

// Writes nothing. Returns how many deletions are due, and in a dry run puts their counts and what
// blocks them in the run's report. Throws a refusal if they are over --max-rows.
std::int64_t preview_purge(Run& run);

// Finishes restores, purges what is due, marks the rest and sends deliveries. Call it after
// `read_requests`. Blocked and half-done deletions are tried only with `retry`.
void do_ready_work(Run& run, Duration patience, bool retry);

}  // namespace sexton::erasure
