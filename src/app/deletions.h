#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/json.h"
#include "config/value.h"
#include "erasure/operations.h"
#include "sync/sync_loop.h"

// Planning, running and undoing erasures.
namespace sexton::app {

// How long a run waits for late writers and targets, unless it is told to wait without limit. This
// is longer than most transactions, and short enough for a person to sit through.
inline constexpr Duration usual_patience = std::chrono::seconds(5);

// Throws a usage error if the value is not fit to be an operator, tenant or reason in the audit
// log.
std::string audit_text(const config::Value& value);

// Reads the numbers of dead letters, deliveries or tasks. A usage error calls a bad one `name`.
store::Ids parse_ids(const std::string& name, const std::vector<std::string>& texts);

// Checks the order and finds its entities; in a dry run, it also counts their rows. Writes nothing.
// Throws a PartialFailure if the order cannot be carried out.
std::unique_ptr<erasure::Erasure> plan_erasure(erasure::Run& run,
                                               const erasure::EraseCommand& order);
Json plan_json(const erasure::Run& run, const erasure::Erasure& planned);

// The names of the columns that a redaction overwrites.
Json columns_json(const std::vector<config::Assignment>& assignments);

// What a run committed, and the error that the front end must raise after showing that.
struct Outcome {
  erasure::Report report;
  std::optional<Error> error;
};

// Runs `passes`, and throws their error only if they committed nothing. A blocked deletion is an
// error of the outcome.
Outcome run_passes(erasure::Run& run, const std::function<void()>& passes);

// Either every deletion that one request started, or the deletions of some entities.
struct RestoreSelection {
  std::optional<config::Value> request_id;
  std::string entity;
  std::vector<std::string> ids;
  SeenVersion seen;  // the entity_version of `ids`
};

// A restore in two steps, so that a person can confirm it in between.
class Restoration {
 public:
  // Finds the deletions. Throws a refusal if any of them cannot be restored.
  Restoration(erasure::Database& database, RestoreSelection selection);

  const store::Tombstones& tombstones() const { return tombstones_; }

  // Restores them, publishes their events, and waits a short while for the targets.
  Outcome run(const store::Intent& intent);

 private:
  void expect_unchanged(sql::Transaction& tx) const;

  RestoreSelection selection_;
  erasure::Run run_;
  std::optional<sync::SyncLoop> sync_loop_;
  store::Tombstones tombstones_;
};

// Opens the config's stream, if it has one, for a run that ends when its work is done.
sync::SyncLoop open_sync_loop(const erasure::Database& database);

// Adds a warning to the report if the stream was unreachable. The events are safe in the outbox.
void warn_if_unreachable(erasure::Run& run, const sync::SyncLoop& sync_loop);

Json report_json(const erasure::Report& report);
Json deletion_json(const store::Tombstone& tombstone);

}  // namespace sexton::app
