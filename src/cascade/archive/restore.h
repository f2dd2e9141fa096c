#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cascade/archive/format.h"
#include "cascade/archive/presence.h"
#include "cascade/limits.h"

namespace sexton::cascade::archive {

struct RestoreCounts {
  std::int64_t restored = 0;
  std::int64_t present = 0;    // there already, or archived more than once
  std::int64_t conflicts = 0;  // left out, since a newer row with other values has the key
  std::int64_t altered = 0;    // restored, but the database then held other values
};

struct RestoreReport {
  std::map<std::string, RestoreCounts> tables;  // by label
  std::string first_conflict;                   // as `orders, id = 7`
  bool complete = true;

  RestoreCounts total() const;
};

// Puts archived rows back. Batches go newest first, which undoes the order of their deletion, each
// in one transaction. A row that is there is never written, so it can be run again at any time.
class Restorer {
 public:
  // Verifies every file, and finds its tables and columns in the database.
  Restorer(const std::vector<Manifest>& runs, Surroundings surroundings);

  // What `run` would do. Only reads.
  RestoreReport plan();

  // Stops between batches if asked to.
  void run();

  // What has been committed. Conflicts count as present.
  const RestoreReport& done() const { return done_; }

 private:
  std::vector<Layout> layouts_of(const BatchFile& batch) const;
  void restore(const BatchFile& batch);

  Surroundings surroundings_;
  std::vector<BatchFile> batches_;
  std::unique_ptr<sql::Connection> db_;
  sql::Catalog catalog_;
  RestoreReport done_;
};

}  // namespace sexton::cascade::archive
