#pragma once

#include <map>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/model.h"

namespace sexton::erasure {

// How the installation differs from what a config and the schema need, and what follows from that.
struct DriftReport {
  enum class Kind {
    none,
    schema,  // the config is the installed one, so its guards and views can be made again
    stale,   // the config is the installed one, but no longer fits the schema
    config,  // the config is not the installed one
  };

  Kind kind = Kind::none;
  std::vector<std::string> lines;

  // The entities that may not be purged, each with the cause.
  std::map<std::string, std::string> stopped;

  // Says what differs and what to do. `kind` must not be `none`.
  Error error() const;

  // The error as one sentence.
  std::string text() const;

  // Throws a usage error if the entity may not be purged.
  void expect_not_stopped(const std::string& entity_type) const;
};

// Finds only the entities that the database's stale parts stop. Does no I/O.
DriftReport find_stale_drift(const Database& database, const Model& model);

// Also compares the guards, the views and the recorded config. Only reads.
DriftReport find_drift(Database& database, const Model& model);

// The same, for a caller that has no model. A config that cannot be resolved counts as drift.
DriftReport find_drift(Database& database);

}  // namespace sexton::erasure
